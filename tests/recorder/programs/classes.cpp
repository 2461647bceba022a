/* C++ names and values. */
#include <profdb/trace.h>

#define UNTRACED __attribute__((no_instrument_function))

namespace shop
{
enum class Size {
    small = -1
};

struct Label {
    UNTRACED const char *data() const
    {
        return "teapot";
    }
    UNTRACED size_t size() const
    {
        return 3;
    }
};

struct Cart {
    const char *add(int count) const
    {
        PROFDB_TRACE_FUNCTION();
        PROFDB_TRACE_INTEGER("count", count);
        PROFDB_TRACE_INTEGER("size", Size::small);
        PROFDB_TRACE_TEXT("label", Label());
        PROFDB_TRACE_TEXT("kind", "drink");
        return nullptr;
    }
};

#ifdef TEMPLATE
template <typename Number> Number twice(Number number)
{
    return number + number;
}
#endif
} // namespace shop

int main()
{
    PROFDB_TRACE_FUNCTION();
    shop::Cart().add(2);
#ifdef TEMPLATE
    shop::twice(2);
#endif
}
