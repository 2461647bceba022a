/* Takes out of a function's name the parts that differ from one run of a program to the next.
 *
 *     <built-in method __new__ of type object at 0x7f3a>   <built-in method __new__ of type object>
 *     Shop$$Lambda$12/0x0000000800c01234.run               Shop$$Lambda.run
 *     #<Class:0x000055d0c0a8>#call                         #<Class>#call
 *
 * A name that has nothing but its address to identify it, such as "0x4005d0" or
 * "<unknown at 0x4005d0>", stays as it is.
 */
#pragma once

#include "base/buffer.h"

/* Appends the name without those parts. */
void profdb_stable_name(struct profdb_text name, struct profdb_buffer *stable);
