// The program that docs/recording.md records.
#include <profdb/trace.h>

#include <string>

unsigned checksum(const char *bytes, size_t size); // in codec.cpp

unsigned parse(const std::string &kind, const std::string &text)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_TEXT("kind", kind);
    PROFDB_TRACE_INTEGER("size", text.size());

    PROFDB_TRACE_SCOPE("verify");
    return checksum(text.data(), text.size());
}

int main()
{
    PROFDB_TRACE_FUNCTION();
    for (size_t i = 1; i <= 10; i++) {
        parse("json", std::string(500 * i, '{'));
        parse("csv", std::string(50 * i, ','));
        parse("csv", std::string(20 * i, ';'));
    }
}
