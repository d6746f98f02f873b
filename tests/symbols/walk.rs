// A generic method with an inlined call, for the names that rustc really writes.
pub struct Grid<T>(Vec<T>);

#[inline(always)]
fn mix(sum: u64, cell: u64) -> u64 {
    sum.rotate_left(5) ^ cell
}

impl<T: Copy + Into<u64>> Grid<T> {
    #[inline(never)]
    pub fn walk(&self) -> u64 {
        let mut sum = 0;
        for cell in &self.0 {
            sum = mix(sum, (*cell).into());
        }
        sum
    }
}

fn main() {
    println!("{}", Grid(std::env::args().map(|word| word.len() as u32).collect()).walk());
}
