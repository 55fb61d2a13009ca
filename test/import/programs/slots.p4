// SPDX-License-Identifier: GPL-2.0-only
//
// Sums in slots, written as a v1model user would, with what p4c spells in a roundabout way: casts
// in indexes, slices, a concatenation, a signed register, and a flag set between a read and a write.

#include <core.p4>
#include <v1model.p4>

header chunk_t {
    bit<7> slot;
    bit<1> version;
    bit<8> sender;
    bit<32> round;
    int<16> peak;
    bit<32> a;
    bit<32> b;
    bit<32> c;
}

struct headers_t { chunk_t chunk; }

struct metadata_t {
    bit<16> key;
    bit<8> cell;
    bit<8> is_new;
}

parser Parse(packet_in packet, out headers_t hdr, inout metadata_t meta,
             inout standard_metadata_t standard) {
    state start {
        packet.extract(hdr.chunk);
        transition accept;
    }
}

#define ADD(sums, value) \
    sums.read(sum, (bit<32>)meta.cell); \
    sum = sum + value; \
    sums.write((bit<32>)meta.cell, sum); \
    value = sum;

control Add(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    register<bit<32>>(1024) rounds;
    register<int<16>>(256) peaks;
    register<bit<32>>(256) sums_a;
    register<bit<32>>(256) sums_b;
    register<bit<32>>(256) sums_c;

    apply {
        meta.key[6:0] = hdr.chunk.slot;
        meta.key[14:7] = hdr.chunk.sender;
        meta.cell = hdr.chunk.slot ++ hdr.chunk.version;
        bit<32> last;
        rounds.read(last, (bit<32>)meta.key);
        if (hdr.chunk.round > last) {
            last = hdr.chunk.round;
            meta.is_new = 1;
        } else {
            meta.is_new = 0;
        }
        rounds.write((bit<32>)meta.key, last);
        if (meta.is_new == 1) {
            int<16> peak;
            peaks.read(peak, (bit<32>)meta.cell);
            peak = peak >= hdr.chunk.peak ? peak : hdr.chunk.peak;
            peaks.write((bit<32>)meta.cell, peak);
            hdr.chunk.peak = peak;
            bit<32> sum;
            ADD(sums_a, hdr.chunk.a)
            ADD(sums_b, hdr.chunk.b)
            ADD(sums_c, hdr.chunk.c)
        }
    }
}

control Nothing(inout headers_t hdr, inout metadata_t meta) { apply {} }

control Pass(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    apply {}
}

control Deparse(packet_out packet, in headers_t hdr) {
    apply { packet.emit(hdr.chunk); }
}

V1Switch(Parse(), Nothing(), Add(), Pass(), Nothing(), Deparse()) main;
