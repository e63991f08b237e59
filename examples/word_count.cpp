// Counts words in made-up documents, with two slips that a profile makes plain.
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

using Document = std::vector<std::string>;

static std::vector<Document> make_documents()
{
    std::minstd_rand random(1);
    std::vector<Document> documents(200);
    for (Document &document : documents)
        for (int i = 0; i < 1000; i++)
            document.push_back("a-rather-long-word-" + std::to_string(random() % 2000));
    return documents;
}

static size_t count_words(const std::vector<Document> &documents)
{
    std::map<std::string, int> counts;
    for (size_t i = 0; i < documents.size(); i++) {
        Document document = documents[i];
        for (const std::string &word : document)
            counts[word]++;
    }
    return counts.size();
}

int main()
{
    std::vector<Document> documents = make_documents();
    size_t words = 0;
    for (int round = 0; round < 40; round++)
        words = count_words(documents);
    printf("%zu different words\n", words);
}
