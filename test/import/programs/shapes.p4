// SPDX-License-Identifier: GPL-2.0-only
//
// Stacks, unions, varbits and parser errors, and arithmetic on signed, odd and wide fields. Any
// bytes are a valid packet.

#include <core.p4>
#include <v1model.p4>

error { Unlucky }

header numbers_t { bit<3> shape; int<13> s; int<13> t; bit<7> n; bit<4> u; bit<100> w; bit<100> x; }
header results_t {
    int<13> sum; int<13> shifted; int<13> product; int<25> extended; bit<7> floor; bit<7> chosen;
    bit<100> mixed; bit<100> rotated; bit<2> order; bit<8> problem; bit<8> picked; bit<16> check;
}
header label_t { bit<6> value; bit<2> more; }
header option_t { bit<5> kind; bit<3> length; varbit<32> data; }
header short_t { bit<8> value; }
header long_t { bit<24> value; }
header_union either_t { short_t short; long_t long; }
struct headers_t { results_t results; numbers_t numbers; label_t[3] labels; either_t either; option_t option; }
struct metadata_t {}

parser Parse(packet_in packet, out headers_t hdr, inout metadata_t meta,
             inout standard_metadata_t std) {
    state start {
        packet.extract(hdr.numbers);
        verify(hdr.numbers.n != 13, error.Unlucky);
        transition select(hdr.numbers.shape, hdr.numbers.u) {
            (0 &&& 4, _): label;
            (4, 0 .. 7): short;
            (4, _): long;
            (5, _): option;
            (6, _): skip;
        }
    }
    state label {
        packet.extract(hdr.labels.next);
        transition select(hdr.labels.last.more) { 0: accept; default: label; }
    }
    state short { packet.extract(hdr.either.short); transition option; }
    state long { packet.extract(hdr.either.long); transition accept; }
    state option {
        packet.extract(hdr.option, (bit<32>)packet.lookahead<bit<8>>()[2:0] * 8);
        transition accept;
    }
    state skip { packet.advance((bit<32>)hdr.numbers.u * 4); transition accept; }
}

control Verify(inout headers_t hdr, inout metadata_t meta) { apply {} }

control DoIngress(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t std) {
    action compute() {
        numbers_t v = hdr.numbers;
        hdr.results.sum = v.s |+| v.t;
        hdr.results.shifted = (v.s >> v.u) - (v.t << v.u[1:0]);
        hdr.results.product = -v.s * v.t;
        hdr.results.extended = (int<25>)v.s ^ ~(int<25>)v.t;
        hdr.results.floor = v.n |-| (bit<7>)v.u;
        hdr.results.mixed = v.w * v.x - (v.w |+| v.x);
        hdr.results.rotated = v.w << v.n | v.x >> (100 - v.n);
        hdr.results.order = (bit<1>)(v.s < v.t) ++ (bit<1>)(v.w >= v.x);
        if (v.s < -100) {
            hdr.results.chosen[5:2] = v.u;
        } else if (v.n > 64) {
            hdr.results.chosen = v.n - 3;
        }
    }
    action push() { hdr.labels.push_front(1); hdr.labels[0] = { 63, 3 }; }
    action pop() { hdr.labels.pop_front(2); }
    action swap() { hdr.either.long.setValid(); hdr.either.long.value = 0xabcdef; }
    table edits {
        key = { hdr.numbers.u & 0xe: ternary; hdr.labels[1].isValid(): exact; }
        actions = { push; pop; swap; NoAction; }
        const entries = {
            (2 &&& 2, true): pop();
            (4 &&& 6, false): swap();
            (8 &&& 8, true): push();
            (0 &&& 8, false): push();
        }
    }
    apply {
        hdr.results.setValid();
        if (std.parser_error == error.Unlucky) {
            hdr.results.problem = 1;
        } else if (std.parser_error == error.StackOutOfBounds) {
            hdr.results.problem = 2;
        } else if (std.parser_error == error.HeaderTooShort) {
            hdr.results.problem = 3;
        } else if (std.parser_error != error.NoError) {
            hdr.results.problem = 4;
        }
        if (!hdr.numbers.isValid()) {
            exit;
        }
        compute();
        bit<2> index = hdr.numbers.n[1:0];
        if (index < 3 && hdr.labels[2].isValid()) {
            hdr.results.picked = (bit<8>)hdr.labels[index].value;
            hdr.labels[index].value = 0;
        }
        switch (edits.apply().action_run) {
            push:
            pop: { std.egress_spec = 1; }
            swap: { std.egress_spec = 2; }
            default: { std.egress_spec = 3; }
        }
    }
}

control DoEgress(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t std) {
    apply {}
}

control Update(inout headers_t hdr, inout metadata_t meta) {
    apply {
        update_checksum_with_payload(hdr.option.isValid(), { hdr.numbers.w, hdr.numbers.u, hdr.option.data },
                                     hdr.results.check, HashAlgorithm.csum16);
    }
}

control Deparse(packet_out packet, in headers_t hdr) {
    apply { packet.emit(hdr); }
}

V1Switch(Parse(), Verify(), DoIngress(), DoEgress(), Update(), Deparse()) main;
