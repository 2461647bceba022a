/* Perfetto's protobuf: a list of packets, each from one writer's sequence. This file reads the
 * packets, and hands their messages to the parts in import/perfetto/:
 *
 *     sequence       interned names and defaults
 *     clocks         snapshots, and timestamps
 *     tracks         threads, processes and other tracks
 *     track_event    slices, with their annotations
 *     ftrace         the marks that Android writes to the kernel
 */
#include "base/decompressor.h"
#include "base/limits.h"
#include "base/varint.h"
#include "import/format.h"
#include "import/perfetto/ftrace.h"
#include "import/perfetto/track_event.h"

enum packet_field {
    FTRACE_EVENTS = 1,
    PROCESS_TREE = 2,
    CLOCK_SNAPSHOT = 6,
    TIMESTAMP = 8,
    SEQUENCE_ID = 10,
    TRACK_EVENT = 11,
    INTERNED_DATA = 12,
    SEQUENCE_FLAGS = 13,
    TRACE_CONFIG = 33,
    HEAP_PROFILE = 37,
    STATE_CLEARED = 41,
    PREVIOUS_DROPPED = 42,
    PROCESS_DESCRIPTOR = 43,
    THREAD_DESCRIPTOR = 44,
    DEFLATED_PACKETS = 50,
    STREAMING_PROFILE = 54,
    CLOCK_ID = 58,
    PACKET_DEFAULTS = 59,
    TRACK_DESCRIPTOR = 60,
    PERF_SAMPLE = 66,
    ZSTD_PACKETS = 133,
    STACK_SAMPLE = 135,
};

enum {
    TRACE_PACKET = 1,
    FLAG_STATE_CLEARED = 1,
    FLAG_NEEDS_STATE = 2,
    PIECE = 64 * 1024,
};

/* This is cleared for every packet, so it is kept small. */
struct packet {
    uint64_t timestamp;
    uint32_t clock, sequence;
    uint32_t kind; /* the number of the field `data`: a packet holds one of many kinds */
    uint8_t flags;
    bool has_timestamp, follows_loss;
    struct profdb_text data, interned_data;
    struct profdb_text defaults; /* which may be empty; its data is NULL if it is absent */
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_trace trace;
    struct profdb_perfetto_clocks clocks;
    struct profdb_perfetto_tracks tracks;
    struct profdb_perfetto_events events;
    struct profdb_perfetto_ftrace ftrace;
    struct profdb_map sequence_ids;
    PROFDB_ARRAY(struct profdb_perfetto_sequence) sequences;
    uint32_t latest; /* of those, which the next packet most likely has too */
    struct profdb_buffer decompressed;
    int64_t stack_samples;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    for (size_t i = 0; i < reader->sequences.count; i++)
        profdb_perfetto_sequence_cleanup(&reader->sequences.items[i]);
    free(reader->sequences.items);
    profdb_map_cleanup(&reader->sequence_ids);
    profdb_buffer_cleanup(&reader->decompressed);
    profdb_perfetto_ftrace_cleanup(&reader->ftrace);
    profdb_perfetto_events_cleanup(&reader->events);
    profdb_perfetto_tracks_cleanup(&reader->tracks);
    profdb_perfetto_clocks_cleanup(&reader->clocks);
    profdb_trace_cleanup(&reader->trace);
}

static profdb_error *parse_packet(struct profdb_text bytes, struct packet *packet)
{
    *packet = (struct packet){0};
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        switch (field.number) {
        case TIMESTAMP:
            packet->has_timestamp = true;
            packet->timestamp = field.value;
            break;
        case CLOCK_ID:
            packet->clock = (uint32_t)field.value;
            break;
        case SEQUENCE_ID:
            packet->sequence = (uint32_t)field.value;
            break;
        case SEQUENCE_FLAGS:
            packet->flags |= (uint8_t)field.value;
            break;
        case STATE_CLEARED:
            packet->flags |= field.value ? FLAG_STATE_CLEARED : 0;
            break;
        case PREVIOUS_DROPPED:
            packet->follows_loss = field.value;
            break;
        case INTERNED_DATA:
            packet->interned_data = field.bytes;
            break;
        case PACKET_DEFAULTS:
            packet->defaults = field.bytes;
            break;
        default:
            if (field.delimited) {
                packet->kind = (uint32_t)field.number;
                packet->data = field.bytes;
            }
        }
    }
    return profdb_protobuf_check(&message);
}

static profdb_error *read_thread(struct reader *reader, struct profdb_perfetto_sequence *sequence,
                                 struct profdb_text bytes)
{
    struct profdb_perfetto_thread_descriptor thread;
    PROFDB_TRY(profdb_perfetto_thread_descriptor(reader->sink, bytes, &thread));
    sequence->has_thread = true;
    sequence->pid = thread.pid;
    sequence->tid = thread.tid;
    sequence->time_us = thread.time_us;
    sequence->thread_time_us = thread.thread_time_us;
    return NULL;
}

static profdb_error *read_data(struct reader *reader, struct profdb_perfetto_sequence *sequence,
                               const struct packet *packet)
{
    struct profdb_text bytes = packet->data;
    if (packet->kind == CLOCK_SNAPSHOT)
        return profdb_perfetto_snapshot(&reader->clocks, sequence->id, bytes);
    struct profdb_perfetto_stamp stamp = {0};
    if (packet->has_timestamp)
        PROFDB_TRY(profdb_perfetto_stamp(&reader->clocks, sequence->id,
                                         packet->clock ? packet->clock : sequence->default_clock,
                                         packet->timestamp, &stamp));
    switch (packet->kind) {
    case TRACK_EVENT:
        return profdb_perfetto_track_event(&reader->events, sequence,
                                           packet->has_timestamp ? &stamp : NULL, bytes);
    case TRACK_DESCRIPTOR:
        return profdb_perfetto_track_descriptor(&reader->tracks, bytes);
    case PROCESS_DESCRIPTOR:
        return profdb_perfetto_process_descriptor(reader->sink, bytes, &(int64_t){0});
    case THREAD_DESCRIPTOR:
        return read_thread(reader, sequence, bytes);
    case FTRACE_EVENTS:
        return profdb_perfetto_ftrace_bundle(&reader->ftrace, bytes);
    case PROCESS_TREE:
        return profdb_perfetto_process_tree(&reader->ftrace, bytes);
    case HEAP_PROFILE:
    case STREAMING_PROFILE:
    case PERF_SAMPLE:
    case STACK_SAMPLE:
        reader->stack_samples++;
        return NULL;
    default:
        return NULL;
    }
}

static profdb_error *read_packet(struct reader *reader, const struct packet *packet)
{
    if (!reader->sequences.count || reader->sequences.items[reader->latest].id != packet->sequence)
        PROFDB_TRY(PROFDB_FIND_OR_PUSH(&reader->sequence_ids, packet->sequence, &reader->sequences,
                                       &reader->latest,
                                       (struct profdb_perfetto_sequence){.id = packet->sequence}));
    struct profdb_perfetto_sequence *sequence = &reader->sequences.items[reader->latest];
    /* A sequence's first packet always says that it follows a loss. */
    if (packet->follows_loss && sequence->is_whole)
        PROFDB_TRY(
            profdb_sink_repair(reader->sink, "gap where packets were lost: read the rest", 1));
    if (packet->flags & FLAG_STATE_CLEARED)
        profdb_perfetto_sequence_clear(sequence);
    else if (packet->follows_loss)
        sequence->is_whole = false;
    if (packet->flags & FLAG_NEEDS_STATE && !sequence->is_whole)
        return profdb_sink_repair(reader->sink, "packet that depends on a lost one: skipped", 1);
    if (packet->defaults.data)
        PROFDB_TRY(profdb_perfetto_packet_defaults(sequence, packet->defaults));
    if (packet->interned_data.length)
        PROFDB_TRY(profdb_perfetto_interned_data(sequence, packet->interned_data));
    return read_data(reader, sequence, packet);
}

static bool is_compressed(const struct packet *packet)
{
    return packet->kind == DEFLATED_PACKETS || packet->kind == ZSTD_PACKETS;
}

static profdb_error *decompress(const struct packet *packet, struct profdb_buffer *out)
{
    struct profdb_text data = packet->data;
    PROFDB_AUTO(decompressor) struct profdb_decompressor state = {0};
    PROFDB_TRY(profdb_decompressor_start(&state,
                                         packet->kind == ZSTD_PACKETS ? PROFDB_ZSTD : PROFDB_GZIP));
    profdb_buffer_clear(out);
    for (size_t added = 1; data.length || (state.within_member && added);) {
        if (out->length > PROFDB_MAX_RECORD)
            return profdb_record_too_long();
        if (!profdb_buffer_reserve(out, PIECE))
            return profdb_error_no_memory();
        PROFDB_TRY(profdb_decompressor_run(&state, &data, out->data + out->length, PIECE, &added));
        out->length += added;
    }
    return state.within_member ? PROFDB_BAD_INPUT("a packet's compressed data ends early") : NULL;
}

/* Compressed packets are a trace within a packet. */
static profdb_error *read_compressed(struct reader *reader, const struct packet *outer)
{
    PROFDB_TRY(decompress(outer, &reader->decompressed));
    struct profdb_protobuf trace = profdb_protobuf_of(profdb_buffer_text(&reader->decompressed));
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&trace, &field);) {
        struct packet packet;
        PROFDB_TRY(parse_packet(field.bytes, &packet));
        if (field.number != TRACE_PACKET || is_compressed(&packet))
            return PROFDB_BAD_INPUT("compressed data holds something other than plain packets");
        PROFDB_TRY(read_packet(reader, &packet));
    }
    return profdb_protobuf_check(&trace);
}

static profdb_error *read_packets(struct reader *reader, struct profdb_input *input, bool *cut)
{
    while (profdb_input_need(input, 1)) {
        struct profdb_protobuf_field field;
        struct packet packet;
        PROFDB_TRY(profdb_protobuf_read(input, &field, cut));
        if (*cut)
            break;
        if (field.number != TRACE_PACKET || !field.delimited)
            return PROFDB_BAD_INPUT("the trace is damaged: no packet starts here");
        PROFDB_TRY(parse_packet(field.bytes, &packet));
        PROFDB_TRY(is_compressed(&packet) ? read_compressed(reader, &packet)
                                          : read_packet(reader, &packet));
    }
    return NULL;
}

static profdb_error *read_perfetto(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {
        .sink = source->sink,
        .trace = {.names = {.sink = source->sink}, .chunks = {.names = &reader.trace.names}},
        .tracks = {.trace = &reader.trace, .clocks = &reader.clocks},
        .events = {.tracks = &reader.tracks},
        .ftrace = {.tracks = &reader.tracks, .marks.trace = &reader.trace},
    };
    bool cut = false;
    PROFDB_TRY(read_packets(&reader, source->input, &cut));
    PROFDB_TRY(profdb_source_count_cut(source, cut));
    PROFDB_TRY(profdb_perfetto_ftrace_finish(&reader.ftrace));
    PROFDB_TRY(profdb_perfetto_tracks_finish(&reader.tracks));
    if (reader.stack_samples && !reader.trace.has_calls && !reader.trace.chunks.count)
        return PROFDB_BAD_INPUT("the trace has only sampled stacks; Perfetto's `traceconv profile` "
                                "makes pprof files of those");
    PROFDB_TRY(profdb_sink_routine(source->sink, "packet of sampled stacks: left out",
                                   reader.stack_samples));
    PROFDB_TRY(
        profdb_sink_repair(source->sink, PROFDB_REPAIR_NOT_UTF8, reader.events.attrs.not_utf8));
    return profdb_trace_finish(&reader.trace);
}

/* pprof and OTLP also start with field 1, but have no such fields within it. */
static bool is_packet(struct profdb_protobuf packet)
{
    struct profdb_protobuf_field field;
    while (profdb_protobuf_header(&packet, &field)) {
        uint64_t number = field.number;
        if (field.delimited
                ? number == TRACK_EVENT || number == TRACK_DESCRIPTOR || number == CLOCK_SNAPSHOT ||
                      number == TRACE_CONFIG || number == DEFLATED_PACKETS || number == ZSTD_PACKETS
                : number == TIMESTAMP || number == SEQUENCE_ID)
            return true;
        if (field.delimited)
            packet.at += MIN(field.value, (uint64_t)(packet.end - packet.at));
    }
    return false;
}

/* Text that starts with an empty line can pass for one packet, but hardly for two. */
static enum profdb_match recognise(struct profdb_text head)
{
    struct profdb_protobuf trace = profdb_protobuf_of(head);
    struct profdb_protobuf_field field;
    int packets = 0;
    while (profdb_protobuf_header(&trace, &field) && field.number == TRACE_PACKET &&
           field.delimited) {
        const uint8_t *start = trace.at;
        trace.at += MIN(field.value, (uint64_t)(trace.end - trace.at));
        packets += is_packet((struct profdb_protobuf){start, trace.at});
    }
    bool fills_head = trace.end - trace.at < 2 * PROFDB_VARINT_MAX;
    return packets > 2 || (packets && fills_head && !profdb_text_is_utf8(head))
               ? PROFDB_MATCH_CERTAIN
           : packets && fills_head ? PROFDB_MATCH_MAYBE
                                   : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_perfetto = {.name = "perfetto",
                                                     .title = "Perfetto",
                                                     .binary = true,
                                                     .recognise = recognise,
                                                     .read = read_perfetto};
