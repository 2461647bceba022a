/* Spells the JVM's internal names as Java source does. */
#pragma once

#include "base/buffer.h"

/* "java/lang/String" is java.lang.String, and "[B" is byte[]. A generated class, such as a
 * lambda's, loses the address and number that differ from run to run. */
void profdb_java_append_class(struct profdb_buffer *out, struct profdb_text name);

/* "(ILjava/lang/String;)V" is (int, String), as the JDK's own tools print it. */
void profdb_java_append_parameters(struct profdb_buffer *out, struct profdb_text descriptor);
