// A C++ program to profile: it counts, sorts and matches made-up words, in little memory.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

namespace words {

using List = std::vector<std::string>;

[[gnu::noinline]] List invent(std::mt19937 &random, size_t count)
{
	List list(count);

	for (auto &word : list)
		for (size_t length = 2 + random() % 7; length--;)
			word += static_cast<char>('a' + random() % 6);
	return list;
}

template <typename Map> [[gnu::noinline]] size_t count_distinct(const List &list)
{
	Map counts;

	for (const auto &word : list)
		counts[word]++;
	return counts.size();
}

[[gnu::noinline]] size_t count_matches(const List &list, const std::regex &pattern)
{
	size_t matches = 0;

	for (const auto &word : list)
		matches += std::regex_match(word, pattern);
	return matches;
}

} // namespace words

int main(int argc, char **argv)
{
	const std::regex pattern("(a|b)+c.*");
	std::mt19937 random(1);
	size_t sum = 0;

	for (long round = argc > 1 ? std::atol(argv[1]) : 1; round > 0; round--) {
		words::List list = words::invent(random, 2000);

		sum += words::count_distinct<std::map<std::string, int>>(list);
		sum += words::count_distinct<std::unordered_map<std::string, int>>(list);
		sum += words::count_matches(list, pattern);
		std::sort(list.begin(), list.end());
		sum += list.front().size();
	}
	std::printf("%zu\n", sum);
}
