/* Calls that come before the recorder's constructor, and after its destructor. */
__attribute__((constructor(101))) static void early(void)
{
}

__attribute__((destructor(101))) static void late(void)
{
}

int main(void)
{
}
