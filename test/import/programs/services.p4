// SPDX-License-Identifier: GPL-2.0-only
//
// What p4c's own tests leave thin: registers, hashes, selectors, meters, multicast and every kind
// of second pass. Any bytes are a valid packet. Only a packet's first pass touches state, so that
// the order in which BMv2's threads take later passes cannot change a result.

#include <core.p4>
#include <v1model.p4>

header request_t { bit<4> mode; bit<12> key; bit<32> a; bit<16> b; bit<8> slot; bit<8> laps; }
header report_t {
    bit<32> crc32; bit<16> crc16; bit<16> csum16; bit<16> xor16; bit<32> identity;
    bit<32> sum; bit<96> wide; bit<8> rule; bit<8> member; bit<8> colour; bit<8> listed;
}
header trail_t { bit<8> instance; bit<16> rid; bit<16> kept; bit<16> lost; bit<16> length; bit<16> port; }
struct headers_t { trail_t trail; request_t request; report_t report; }
struct metadata_t { @field_list(1) bit<16> kept; bit<16> lost; bit<8> listed; }
struct notice_t { bit<12> key; bit<32> a; }

parser Parse(packet_in packet, out headers_t hdr, inout metadata_t meta,
             inout standard_metadata_t std) {
    // Nine bits, since simple_switch_CLI miscounts the bytes of a value set of eight.
    value_set<bit<9>>(4) special;
    state start {
        packet.extract(hdr.request);
        transition select(hdr.request.key[8:0]) { special: listed; default: accept; }
    }
    state listed { meta.listed = 1; transition accept; }
}

control Verify(inout headers_t hdr, inout metadata_t meta) { apply {} }

control DoIngress(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t std) {
    register<bit<32>>(16) sums;
    register<bit<96>>(4) history;
    counter(16, CounterType.packets_and_bytes) modes;
    meter(2, MeterType.packets) allowance;

    action note(bit<8> rule) { hdr.report.rule = rule; }
    table rules {
        key = { hdr.request.key: ternary; hdr.request.b: range; hdr.request.a[1:0]: optional; }
        actions = { note; }
        default_action = note(255);
    }
    action choose(bit<9> port, bit<8> member) { std.egress_spec = port; hdr.report.member = member; }
    action discard() { mark_to_drop(std); }
    action_selector(HashAlgorithm.crc16, 64, 16) balancer;
    table paths {
        key = { hdr.request.slot: lpm; hdr.request.a: selector; hdr.request.key: selector; }
        actions = { choose; discard; }
        implementation = balancer;
    }

    action digests() {
        request_t r = hdr.request;
        hash(hdr.report.crc32, HashAlgorithm.crc32, 32w0, { r.a, r.key, r.b }, 64w0x100000000);
        hash(hdr.report.crc16, HashAlgorithm.crc16, 16w7, { r.key, r.mode, 8w3, r.a }, 32w1000);
        hash(hdr.report.csum16, HashAlgorithm.csum16, 16w0, { r.a, r.slot }, 32w65536);
        hash(hdr.report.xor16, HashAlgorithm.xor16, r.b, { r.a, r.slot }, (bit<32>)r.slot);
        hash(hdr.report.identity, HashAlgorithm.identity, 32w0, { r.key, r.b }, 32w99991);
    }
    action remember() {
        sums.read(hdr.report.sum, (bit<32>)hdr.request.slot[3:0]);
        sums.write((bit<32>)hdr.request.slot[3:0], hdr.report.sum + hdr.request.a);
        history.read(hdr.report.wide, (bit<32>)hdr.request.key[1:0]);
        history.write((bit<32>)hdr.request.key[1:0], hdr.report.wide[63:0] ++ hdr.request.a);
        modes.count((bit<32>)hdr.request.mode);
        allowance.execute_meter((bit<32>)hdr.request.key[0:0], hdr.report.colour);
    }

    apply {
        meta.lost = hdr.request.b;
        if (!hdr.request.isValid()) {
            discard();
            exit;
        }
        if (std.instance_type != 0) {
            std.egress_spec = 3;
            return;
        }
        meta.kept = (bit<16>)hdr.request.key;
        hdr.report.setValid();
        hdr.report.listed = meta.listed;
        digests();
        remember();
        rules.apply();
        if (paths.apply().miss) {
            std.egress_spec = std.ingress_port ^ 1;
        }
        switch (hdr.request.mode) {
            1: { std.mcast_grp = (bit<16>)hdr.request.key[1:0]; }
            2: { resubmit_preserving_field_list(1); }
            3: { clone_preserving_field_list(CloneType.I2E, (bit<32>)hdr.request.key[1:0], 1); }
            4: { truncate(20 + (bit<32>)hdr.request.key[4:0]); }
            5: { digest<notice_t>(1, { hdr.request.key, hdr.request.a }); }
        }
    }
}

control DoEgress(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t std) {
    apply {
        if (hdr.request.mode == 6 && hdr.request.laps[1:0] != 0) {
            hdr.request.laps = hdr.request.laps - 1;
            recirculate_preserving_field_list(1);
            return;
        }
        if (hdr.request.mode == 7 && std.instance_type == 0) {
            clone_preserving_field_list(CloneType.E2E, (bit<32>)hdr.request.key[1:0], 1);
        }
        if (std.egress_rid == 13) {
            mark_to_drop(std);
        }
        hdr.trail = { (bit<8>)std.instance_type, std.egress_rid, meta.kept, meta.lost,
                      (bit<16>)std.packet_length, (bit<16>)std.ingress_port };
    }
}

control Update(inout headers_t hdr, inout metadata_t meta) { apply {} }

control Deparse(packet_out packet, in headers_t hdr) {
    apply { packet.emit(hdr); }
}

V1Switch(Parse(), Verify(), DoIngress(), DoEgress(), Update(), Deparse()) main;
