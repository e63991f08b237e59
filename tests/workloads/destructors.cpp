// The time on build_index's closing brace is its containers' destructors, not its epilogue.
#include <cstdio>
#include <map>
#include <string>

namespace a_namespace_with_a_name_as_long_as_real_ones::and_another_one_nested_inside_of_it
{

template <typename Key> __attribute__((noinline)) size_t build_index(int count)
{
	std::map<Key, std::string> index;
	for (int i = 0; i < count; i++)
		index.emplace_hint(index.end(), i, std::string(200, 'x'));
	return index.size();
}

} // namespace a_namespace_with_a_name_as_long_as_real_ones::and_another_one_nested_inside_of_it

int main()
{
	using namespace a_namespace_with_a_name_as_long_as_real_ones;
	size_t sum = 0;
	for (int round = 0; round < 10000; round++)
		sum += and_another_one_nested_inside_of_it::build_index<long>(300);
	printf("checksum %zu\n", sum);
}
