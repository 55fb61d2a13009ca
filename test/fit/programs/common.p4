// SPDX-License-Identifier: GPL-2.0-only

// What the programs of this folder start with. Each declares app_h, HEADERS and meta_t.

#include <core.p4>
#if __TARGET_TOFINO__ == 2
#include <t2na.p4>
#else
#include <tna.p4>
#endif

header ethernet_h { bit<48> dst; bit<48> src; bit<16> kind; }
header ipv4_h {
    bit<4> version; bit<4> ihl; bit<6> dscp; bit<2> ecn; bit<16> length; bit<16> id;
    bit<3> flags; bit<13> offset; bit<8> ttl; bit<8> protocol; bit<16> checksum;
    bit<32> src; bit<32> dst;
}
header ports_h { bit<16> src; bit<16> dst; }

#define HEADERS struct headers_t { ethernet_h eth; ipv4_h ip; ports_h l4; app_h app; }
#define FLOW { h.ip.src, h.ip.dst, h.ip.protocol, h.l4.src, h.l4.dst }
#define INGRESS control Ingress(inout headers_t h, inout meta_t m, \
    in ingress_intrinsic_metadata_t ig, in ingress_intrinsic_metadata_from_parser_t pr, \
    inout ingress_intrinsic_metadata_for_deparser_t dp, inout ingress_intrinsic_metadata_for_tm_t tm)
#define EGRESS control Egress(inout headers_t h, inout meta_t m, \
    in egress_intrinsic_metadata_t eg, in egress_intrinsic_metadata_from_parser_t pr, \
    inout egress_intrinsic_metadata_for_deparser_t dp, \
    inout egress_intrinsic_metadata_for_output_port_t op)
#define FORWARDING \
    action send(PortId_t port) { tm.ucast_egress_port = port; } \
    action drop() { dp.drop_ctl = 1; } \
    table forward { key = { h.eth.dst : exact; } actions = { send; drop; } default_action = drop; }

// TIMES(3, f) is f(0) f(1) f(2).
#define TIMES(n, f) TIMES_(n, f)
#define TIMES_(n, f) TIMES_##n(f)
#define TIMES_1(f) f(0)
#define TIMES_2(f) TIMES_1(f) f(1)
#define TIMES_3(f) TIMES_2(f) f(2)
#define TIMES_4(f) TIMES_3(f) f(3)
#define TIMES_5(f) TIMES_4(f) f(4)
#define TIMES_6(f) TIMES_5(f) f(5)
#define TIMES_7(f) TIMES_6(f) f(6)
#define TIMES_8(f) TIMES_7(f) f(7)
#define TIMES_9(f) TIMES_8(f) f(8)
#define TIMES_10(f) TIMES_9(f) f(9)
#define TIMES_11(f) TIMES_10(f) f(10)
#define TIMES_12(f) TIMES_11(f) f(11)
#define TIMES_16(f) TIMES_12(f) f(12) f(13) f(14) f(15)
#define TIMES_20(f) TIMES_16(f) f(16) f(17) f(18) f(19)
#define TIMES_24(f) TIMES_20(f) f(20) f(21) f(22) f(23)
#define TIMES_28(f) TIMES_24(f) f(24) f(25) f(26) f(27)
#define TIMES_32(f) TIMES_28(f) f(28) f(29) f(30) f(31)
#define TIMES_36(f) TIMES_32(f) f(32) f(33) f(34) f(35)
#define TIMES_40(f) TIMES_36(f) f(36) f(37) f(38) f(39)
#define TIMES_44(f) TIMES_40(f) f(40) f(41) f(42) f(43)
