// SPDX-License-Identifier: GPL-2.0-only
//
// An IPv4 router for Tofino that lets each pair of hosts send LIMIT packets, and drops the rest.

#include <core.p4>
#if __TARGET_TOFINO__ == 2
#include <t2na.p4>
#else
#include <tna.p4>
#endif

#ifndef LIMIT
#define LIMIT 6
#endif

header ethernet_h { bit<48> dst; bit<48> src; bit<16> type; }
header ipv4_h {
    bit<8> version_ihl; bit<8> tos; bit<16> length; bit<16> id; bit<16> fragment;
    bit<8> ttl; bit<8> protocol; bit<16> checksum; bit<32> src; bit<32> dst;
}
struct headers_t { ethernet_h ethernet; ipv4_h ipv4; }
struct nothing_t {}

parser IngressParser(packet_in packet, out headers_t hdr, out nothing_t meta,
                     out ingress_intrinsic_metadata_t intrinsic) {
    state start {
        packet.extract(intrinsic);
        packet.advance(PORT_METADATA_SIZE);
        packet.extract(hdr.ethernet);
        transition select(hdr.ethernet.type) { 0x0800: ipv4; default: accept; }
    }
    state ipv4 { packet.extract(hdr.ipv4); transition accept; }
}

control Ingress(inout headers_t hdr, inout nothing_t meta,
                in ingress_intrinsic_metadata_t intrinsic,
                in ingress_intrinsic_metadata_from_parser_t from_parser,
                inout ingress_intrinsic_metadata_for_deparser_t for_deparser,
                inout ingress_intrinsic_metadata_for_tm_t for_tm) {
    Hash<bit<12>>(HashAlgorithm_t.CRC32) pair;
    Register<bit<32>, bit<12>>(4096) sent;
    RegisterAction<bit<32>, bit<12>, bit<1>>(sent) count = {
        void apply(inout bit<32> packets, out bit<1> is_over) {
            is_over = 0;
            if (packets >= LIMIT) { is_over = 1; }
            packets = packets |+| 1;
        }
    };
    action police() {
        for_deparser.drop_ctl[0:0] = count.execute(pair.get({hdr.ipv4.src, hdr.ipv4.dst}));
    }

    action forward(bit<48> mac, PortId_t port) {
        hdr.ethernet.dst = mac;
        hdr.ipv4.ttl = hdr.ipv4.ttl - 1;
        for_tm.ucast_egress_port = port;
    }
    table routes {
        key = { hdr.ipv4.dst: lpm; }
        actions = { forward; }
        size = 1024;
    }

    apply {
        if (hdr.ipv4.isValid() && hdr.ipv4.ttl > 1) {
            police();
            routes.apply();
        }
        for_tm.bypass_egress = 1;
    }
}

control IngressDeparser(packet_out packet, inout headers_t hdr, in nothing_t meta,
                        in ingress_intrinsic_metadata_for_deparser_t for_deparser) {
    Checksum() checksum;
    apply {
        hdr.ipv4.checksum = checksum.update({
            hdr.ipv4.version_ihl, hdr.ipv4.tos, hdr.ipv4.length, hdr.ipv4.id, hdr.ipv4.fragment,
            hdr.ipv4.ttl, hdr.ipv4.protocol, hdr.ipv4.src, hdr.ipv4.dst});
        packet.emit(hdr);
    }
}

parser EgressParser(packet_in packet, out nothing_t hdr, out nothing_t meta,
                    out egress_intrinsic_metadata_t intrinsic) {
    state start { packet.extract(intrinsic); transition accept; }
}

control Egress(inout nothing_t hdr, inout nothing_t meta, in egress_intrinsic_metadata_t intrinsic,
               in egress_intrinsic_metadata_from_parser_t from_parser,
               inout egress_intrinsic_metadata_for_deparser_t for_deparser,
               inout egress_intrinsic_metadata_for_output_port_t for_port) {
    apply {}
}

control EgressDeparser(packet_out packet, inout nothing_t hdr, in nothing_t meta,
                       in egress_intrinsic_metadata_for_deparser_t for_deparser) {
    apply {}
}

Pipeline(IngressParser(), Ingress(), IngressDeparser(),
         EgressParser(), Egress(), EgressDeparser()) pipe;
Switch(pipe) main;
