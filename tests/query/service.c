#include "service.h"

#include <math.h>
#include <stdio.h>

struct recording {
    profdb_writer *writer;
    struct service service;
    int64_t now;
    int tenant;    /* of the session */
    double factor; /* likewise, of each cost */
};

static double uniform(struct recording *recording)
{
    uint64_t bits = recording->service.seed += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return ((double)((bits ^ bits >> 31) >> 11) + 0.5) * 0x1p-53;
}

static int below(struct recording *recording, int bound)
{
    return (int)(uniform(recording) * bound);
}

static void enter(struct recording *recording, const char *name)
{
    assert_ok(profdb_writer_enter(recording->writer, 1, &(struct profdb_function){.name = name},
                                  recording->now));
}

static void leave(struct recording *recording)
{
    assert_ok(profdb_writer_leave(recording->writer, 1, recording->now += 100));
}

static double lognormal(struct recording *recording, double deviation)
{
    double size = sqrt(-2 * log(uniform(recording)));
    return exp(deviation * size * cos(2 * M_PI * uniform(recording)));
}

static void work(struct recording *recording, const char *name, double microseconds)
{
    double cost =
        1000 * microseconds * recording->factor * lognormal(recording, recording->service.noise);
    int64_t tick = recording->service.tick;
    enter(recording, name);
    if (tick) {
        recording->now += (int64_t)(cost / (double)tick + uniform(recording)) * tick;
        assert_ok(profdb_writer_leave(recording->writer, 1, recording->now));
        recording->now += tick;
    } else {
        recording->now += llround(cost);
        leave(recording);
    }
}

static void set_word(struct recording *recording, const char *key, int number)
{
    char word[16];
    snprintf(word, sizeof word, "%c%d", *key, number);
    assert_ok(profdb_writer_set_text(recording->writer, 1, key, word));
}

/* Decoys are words, integers and fractions, with few values or many. */
static void set_decoy(struct recording *recording, int index)
{
    char key[16];
    snprintf(key, sizeof key, "d%d", index);
    if (index % 3 == 0)
        set_word(recording, key, below(recording, 2 + index));
    else if (index % 3 == 1)
        assert_ok(profdb_writer_set_integer(recording->writer, 1, key,
                                            below(recording, 2 + index * index)));
    else
        assert_ok(
            profdb_writer_set_real(recording->writer, 1, key, below(recording, 10000) / 16.0));
}

static void record_request(struct recording *recording, int serial)
{
    struct request request = {.parse = 200, .send = 300};
    request.size = (int)(50 * pow(100, uniform(recording)));
    request.region = below(recording, 7);
    request.codec = below(recording, 7);
    request.tenant = recording->tenant;
    request.chance = uniform(recording);
    request.has_error = !below(recording, 50);
    if (recording->service.plant)
        recording->service.plant(&request);

    enter(recording, "handle");
    assert_ok(profdb_writer_set_integer(recording->writer, 1, "size", request.size));
    if (!recording->service.without_serial)
        assert_ok(profdb_writer_set_integer(recording->writer, 1, "serial", serial));
    set_word(recording, "region", request.region);
    set_word(recording, "codec", request.codec);
    if (request.has_error)
        set_word(recording, "error", serial);
    for (int i = 0; i < recording->service.decoys; i++)
        set_decoy(recording, i);
    work(recording, "parse", request.parse);
    work(recording, "send", request.send);
    if (request.extra > 0)
        work(recording, "extra", request.extra);
    if (uniform(recording) < recording->service.stalls)
        work(recording, "gc", 500000);
    leave(recording);
}

static void record_session(struct recording *recording, int first, int end)
{
    recording->tenant = below(recording, 5);
    recording->factor = lognormal(recording, recording->service.session_noise);
    enter(recording, "session");
    set_word(recording, "tenant", recording->tenant);
    for (int serial = first; serial < end; serial++)
        record_request(recording, serial);
    leave(recording);
}

void record_service(struct fixture *fixture, struct service service)
{
    struct recording recording = {.service = service};
    recording.service.seed *= 0xd6e8feb86659fd93U;
    assert_ok(profdb_writer_open(fixture->db, NULL, &recording.writer));
    int in_session = service.requests_in_session ?: 1;
    for (int i = 0; i < service.requests; i += in_session)
        record_session(&recording, i, i + in_session);
    assert_ok(profdb_writer_commit(recording.writer, NULL));
    profdb_writer_free(recording.writer);
}
