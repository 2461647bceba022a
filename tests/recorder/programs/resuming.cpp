/* Calls of one coroutine that take each other's place in a stack frame, with no event between. Each
 * attribute's value is the id of the call that sets it. The argument names the coroutine. */
#include "cases.h"

#include <coroutine>
#include <profdb/trace.h>

#include "stopped_clock.h"

#ifndef FIRST_SUSPENSION
#define FIRST_SUSPENSION suspend_always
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
    std::coroutine_handle<> handle;
};

struct Read : std::suspend_always {
    int value;
    int await_resume()
    {
        return value;
    }
};

CALLED Task awaits_in_macro(int id)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("got", co_await (Read{{}, id}));
}

CALLED Task loops(int id)
{
    PROFDB_TRACE_FUNCTION();
    /* clang-format off */
    for (int i = 0; i < 2; i++) { PROFDB_TRACE_INTEGER("got", id); co_await std::suspend_always(); }
    /* clang-format on */
}

CALLED void note(int id)
{
    PROFDB_TRACE_INTEGER("got", id);
    work = 1;
}

CALLED void pass_on(int id)
{
    note(id);
    leaf();
}

CALLED Task uses_helpers(int id)
{
    PROFDB_TRACE_FUNCTION();
    spend(2);
    PROFDB_TRACE_SCOPE("inner");
    co_await std::suspend_always();
    pass_on(id);
}

struct Transfer : std::suspend_always {
    std::coroutine_handle<> next;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>)
    {
        return next;
    }
};

CALLED Task transfers(int id, std::coroutine_handle<> next)
{
    PROFDB_TRACE_FUNCTION();
    co_await Transfer{{}, next};
    PROFDB_TRACE_INTEGER("got", id);
}

/* It is small enough for gcc to inline its body into the function that makes it. */
CALLED Task once(int id)
{
    PROFDB_TRACE_FUNCTION();
    co_await std::suspend_always();
    pass_on(id);
}

CALLED void finish(Task task)
{
    PROFDB_TRACE_FUNCTION();
    task.handle.resume();
    task.handle.destroy();
}

CALLED void own_helpers()
{
    PROFDB_TRACE_FUNCTION();
    pass_on(0);
    work = 1;
}

int main(int, char **argv)
{
    PROFDB_TRACE_FUNCTION();
    own_helpers();
    if (argv[1][0] == 'o') {
        finish(once(1));
        return 0;
    }
    if (argv[1][0] == 't') {
        Task first = transfers(1, std::noop_coroutine());
        transfers(2, first.handle).handle.destroy();
        first.handle.destroy();
        return 0;
    }
    auto make = argv[1][0] == 'a' ? awaits_in_macro : argv[1][0] == 'l' ? loops : uses_helpers;
    Task tasks[] = {make(1), make(2)};
    volatile int turns = 3; /* keeps the loop from being unrolled into three sites */
    for (int turn = 0; turn < turns; turn++) {
        tasks[turn % 2].handle.resume();
        spend(50);
    }
    for (Task task : tasks)
        task.handle.destroy();
}
