// SPDX-License-Identifier: GPL-2.0-only
//
// An Ethernet switch whose controller is learning-switch.py. A frame from an unknown address waits
// at the controller until that address is learned, and one to an unknown address is flooded.

#include <core.p4>
#include <v1model.p4>

const bit<9> CPU_PORT = 255;
const bit<16> EVERY_PORT = 1;

header ethernet_t {
    bit<48> dst;
    bit<48> src;
    bit<16> type;
}

struct headers_t {
    ethernet_t ethernet;
}

struct metadata_t {
    bit<9> source_port;
}

struct learn_t {
    bit<48> address;
    bit<9> port;
}

parser L2Parser(packet_in packet, out headers_t hdr, inout metadata_t meta,
                inout standard_metadata_t std) {
    state start {
        packet.extract(hdr.ethernet);
        transition accept;
    }
}

control L2Ingress(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t std) {
    action known(bit<9> port) {
        meta.source_port = port;
    }

    action forward(bit<9> port) {
        std.egress_spec = port;
    }

    action flood() {
        std.mcast_grp = EVERY_PORT;
    }

    table sources {
        key = { hdr.ethernet.src : exact; }
        actions = { known; NoAction; }
        default_action = NoAction();
        support_timeout = true;
        size = 4096;
    }

    table destinations {
        key = { hdr.ethernet.dst : exact; }
        actions = { forward; flood; }
        default_action = flood();
        size = 4096;
    }

    apply {
        if (sources.apply().hit) {
            destinations.apply();
        } else if (std.ingress_port == CPU_PORT) {
            mark_to_drop(std);
        } else {
            digest<learn_t>(1, { hdr.ethernet.src, std.ingress_port });
            meta.source_port = std.ingress_port;
            std.egress_spec = CPU_PORT;
        }
    }
}

control L2Egress(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t std) {
    apply {
        if (std.egress_port == meta.source_port) {
            mark_to_drop(std);
        }
    }
}

control NoChecksums(inout headers_t hdr, inout metadata_t meta) {
    apply { }
}

control L2Deparser(packet_out packet, in headers_t hdr) {
    apply {
        packet.emit(hdr.ethernet);
    }
}

V1Switch(L2Parser(), NoChecksums(), L2Ingress(), L2Egress(), NoChecksums(), L2Deparser()) main;
