// Passes values of every type that uftrace can record, and throws through two calls.
#include <string>

enum Color {
    RED,
    BLUE = 5
};

struct Pair {
    int count;
    double weight;
};

namespace shop
{
int integers(int negative, long large, char letter)
{
    return negative + (large > letter);
}

int reals(float narrow, double wide, long double widest)
{
    return narrow + wide > widest;
}

const char *strings(const char *plain, std::string owned)
{
    return owned.empty() ? nullptr : plain;
}

Color compounds(Pair pair, Color color)
{
    return pair.count ? color : RED;
}

void thrower(int code)
{
    throw code;
}

void middle()
{
    thrower(3);
}

void handler()
{
}
} // namespace shop

int main()
{
    shop::integers(-2, 5000000000, 'x');
    shop::reals(0.1F, -2.5, 3.25L);
    shop::strings("say \"hi\"", "owned");
    shop::compounds({1, 2}, BLUE);
    try {
        shop::middle();
    } catch (int) {
        shop::handler();
    }
}
