// SPDX-License-Identifier: GPL-2.0-only
//
// One of each thing that a BF Runtime script can set.

#include <core.p4>
#include <tna.p4>

header ethernet_h {
    bit<48> dst;
    bit<48> src;
    bit<16> type;
}

struct headers_t {
    ethernet_h ethernet;
}

struct port_t {
    bit<16> colour;
}

struct metadata_t {
    port_t port;
    bit<1> is_special;
    MirrorId_t session;
}

struct none_t {}

struct pair_t {
    bit<32> frames;
    bit<32> colour;
}

struct seen_t {
    bit<48> src;
    bit<9> port;
}

parser InParser(packet_in packet, out headers_t hdr, out metadata_t meta,
                out ingress_intrinsic_metadata_t intr) {
    value_set<bit<16>>(2) special;

    state start {
        packet.extract(intr);
        meta.port = port_metadata_unpack<port_t>(packet);
        meta.is_special = 0;
        meta.session = 0;
        packet.extract(hdr.ethernet);
        transition select(hdr.ethernet.type) {
            special : mark;
            default : accept;
        }
    }

    state mark {
        meta.is_special = 1;
        transition accept;
    }
}

control In(inout headers_t hdr, inout metadata_t meta, in ingress_intrinsic_metadata_t intr,
           in ingress_intrinsic_metadata_from_parser_t parsed,
           inout ingress_intrinsic_metadata_for_deparser_t deparse,
           inout ingress_intrinsic_metadata_for_tm_t tm) {
    DirectCounter<bit<32>>(CounterType_t.PACKETS_AND_BYTES) hits;
    Counter<bit<32>, bit<4>>(16, CounterType_t.PACKETS) classes;
    Register<pair_t, bit<1>>(2) totals;
    RegisterAction<pair_t, bit<1>, bit<32>>(totals) note = {
        void apply(inout pair_t cell) {
            cell.frames = cell.frames + 1;
            cell.colour = (bit<32>)meta.port.colour;
        }
    };
    ActionProfile(16) hops;

    action send(PortId_t port) {
        tm.ucast_egress_port = port;
        hits.count();
    }

    action spread(MulticastGroupId_t group) {
        tm.mcast_grp_a = group;
        hits.count();
    }

    table forward {
        key = { hdr.ethernet.dst : lpm; }
        actions = { send; spread; @defaultonly NoAction; }
        default_action = NoAction();
        counters = hits;
        size = 16;
    }

    action classify(bit<4> class) {
        classes.count(class);
    }

    action copy(MirrorId_t session) {
        meta.session = session;
        deparse.mirror_type = 1;
    }

    table rules {
        key = {
            hdr.ethernet.src : ternary;
            hdr.ethernet.type : range;
        }
        actions = { classify; copy; }
        size = 16;
    }

    action tell() {
        deparse.digest_type = 1;
    }

    table known {
        key = { hdr.ethernet.src : exact; }
        actions = { NoAction; tell; }
        default_action = NoAction();
        idle_timeout = true;
        size = 16;
    }

    action hop(PortId_t port) {
        tm.ucast_egress_port = port;
    }

    table indirect {
        key = { hdr.ethernet.dst : exact; }
        actions = { hop; }
        implementation = hops;
        size = 16;
    }

    apply {
        forward.apply();
        indirect.apply();
        rules.apply();
        known.apply();
        note.execute(meta.is_special);
    }
}

control InDeparser(packet_out packet, inout headers_t hdr, in metadata_t meta,
                   in ingress_intrinsic_metadata_for_deparser_t deparse,
                   in ingress_intrinsic_metadata_t intr) {
    Digest<seen_t>() seen;
    Mirror() mirror;

    apply {
        if (deparse.digest_type == 1) {
            seen.pack({ hdr.ethernet.src, intr.ingress_port });
        }
        if (deparse.mirror_type == 1) {
            mirror.emit(meta.session);
        }
        packet.emit(hdr);
    }
}

parser OutParser(packet_in packet, out none_t hdr, out none_t meta,
                 out egress_intrinsic_metadata_t intr) {
    state start {
        packet.extract(intr);
        transition accept;
    }
}

control Out(inout none_t hdr, inout none_t meta, in egress_intrinsic_metadata_t intr,
            in egress_intrinsic_metadata_from_parser_t parsed,
            inout egress_intrinsic_metadata_for_deparser_t deparse,
            inout egress_intrinsic_metadata_for_output_port_t port) {
    Counter<bit<32>, PortId_t>(512, CounterType_t.PACKETS) sent;

    apply {
        sent.count(intr.egress_port);
    }
}

control OutDeparser(packet_out packet, inout none_t hdr, in none_t meta,
                    in egress_intrinsic_metadata_for_deparser_t deparse) {
    apply { }
}

Pipeline(InParser(), In(), InDeparser(), OutParser(), Out(), OutDeparser()) pipe;
Switch(pipe) main;
