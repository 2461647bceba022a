/* Hands a descriptor of the trace to a recorded process that has lost its own and may not open the
 * file, as after it closed them all, changed its user and ran another program.
 *
 *     profdb_cli_handover_open(&handover);
 *     while (running)
 *         profdb_cli_handover_serve(&handover, path);
 *
 * Any user can reach the socket, so a process must send the secret that it found in its
 * environment. src/trace/temporary.c is the other side.
 */
#pragma once

struct profdb_cli_handover {
    int listener; /* -1 if there is none; the caller closes it */
    char secret[33];
};

/* Starts to listen, and says where in the environment. Recording does without it if that fails. */
void profdb_cli_handover_open(struct profdb_cli_handover *handover);

/* Answers the processes that are waiting. */
void profdb_cli_handover_serve(const struct profdb_cli_handover *handover, const char *path);
