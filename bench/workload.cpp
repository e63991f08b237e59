// A few seconds of work for a compiler, most of it in the standard library's templates.
#include <map>
#include <regex>
#include <string>

std::map<std::string, int> count_matches(const std::string &text, const std::string &pattern)
{
    const std::regex expression(pattern);
    std::map<std::string, int> counts;
    for (std::sregex_iterator at(text.begin(), text.end(), expression), end; at != end; ++at)
        counts[at->str()]++;
    return counts;
}
