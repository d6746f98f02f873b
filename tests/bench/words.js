// A JavaScript program to profile: a few functions that the JIT compiles, and some garbage.
function sieve(limit) {
	const crossed = new Uint8Array(limit);
	let primes = 0;
	for (let i = 2; i < limit; i++) {
		if (crossed[i])
			continue;
		primes++;
		for (let j = 2 * i; j < limit; j += i)
			crossed[j] = 1;
	}
	return primes;
}

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function countWords(count) {
	const counts = new Map();
	for (let i = 0; i < count; i++) {
		const word = (i * 7919 % 5003).toString(36);
		counts.set(word, (counts.get(word) || 0) + 1);
	}
	return [...counts.keys()].sort().length;
}

let sum = 0;
for (let round = 0; round < Number(process.argv[2]); round++)
	sum += sieve(500000) + fibonacci(27) + countWords(30000);
console.log(sum);
