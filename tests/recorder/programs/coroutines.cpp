/* C++20 coroutines. The argument is how many calls of one are suspended together. */
#include <coroutine>
#include <cstdlib>
#include <profdb/trace.h>

#ifndef FIRST_SUSPENSION
#define FIRST_SUSPENSION suspend_never
#endif

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::FIRST_SUSPENSION initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

__attribute__((noinline)) static void note(int id)
{
    PROFDB_TRACE_INTEGER("noted", id);
    __asm__ volatile("");
}

__attribute__((noinline)) static Task request(int id)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("before", id);
    co_await std::suspend_always();
    PROFDB_TRACE_INTEGER("after", id);
    note(id);
}

__attribute__((noinline)) static void step(Task task)
{
    PROFDB_TRACE_FUNCTION();
    if (!task.handle.done())
        task.handle.resume();
}

int main(int, char **argv)
{
    PROFDB_TRACE_FUNCTION();
    Task tasks[2];
    int count = argv[1][0] == '1' ? 1 : 2;
    for (int i = 0; i < count; i++)
        tasks[i] = request(i);
    for (int i = 0; i < 2 * count; i++)
        step(tasks[i % count]);
    for (int i = 0; i < count; i++)
        tasks[i].handle.destroy();
}
