// SPDX-License-Identifier: GPL-2.0-only

// The interface of BMv2's simple_switch, under the names that programs for it use.

#ifndef _V1_MODEL_P4_
#define _V1_MODEL_P4_

#include <core.p4>

#ifndef V1MODEL_VERSION
#define V1MODEL_VERSION 20180101
#endif
#define V1MODEL_METER_COLOR_GREEN 0
#define V1MODEL_METER_COLOR_YELLOW 1
#define V1MODEL_METER_COLOR_RED 2

const bit<32> __v1model_version = V1MODEL_VERSION;
match_kind { range, optional, selector }
enum CloneType { I2E, E2E }
enum CounterType { packets, bytes, packets_and_bytes }
enum MeterType { packets, bytes }
enum HashAlgorithm { crc32, crc32_custom, crc16, crc16_custom, random, identity, csum16, xor16 }

struct standard_metadata_t {
    bit<9> ingress_port; bit<9> egress_spec; bit<9> egress_port;
    bit<32> instance_type; bit<32> packet_length;
    bit<32> enq_timestamp; bit<19> enq_qdepth; bit<32> deq_timedelta; bit<19> deq_qdepth;
    bit<48> ingress_global_timestamp; bit<48> egress_global_timestamp;
    bit<16> mcast_grp; bit<16> egress_rid;
    bit<1> checksum_error; error parser_error; bit<3> priority;
}

// State. The later version gives indices a type.
#if V1MODEL_VERSION >= 20200408
typedef bit<9> PortId_t;
#define INNET_INDEX I
#define INNET_INDEXED(...) <__VA_ARGS__ I>
#define INNET_REGISTER register<T, I>
#else
#define INNET_INDEX bit<32>
#define INNET_INDEXED(...)
#define INNET_REGISTER register<T>
#endif
extern INNET_REGISTER {
    register(bit<32> size);
    void read(out T result, in INNET_INDEX index);
    void write(in INNET_INDEX index, in T value);
}
extern counter INNET_INDEXED() {
    counter(bit<32> size, CounterType type);
    void count(in INNET_INDEX index);
}
extern meter INNET_INDEXED() {
    meter(bit<32> size, MeterType type);
    void execute_meter<T>(in INNET_INDEX index, out T result);
}

// What tables hold.
extern direct_counter { direct_counter(CounterType type); void count(); }
extern direct_meter<T> { direct_meter(MeterType type); void read(out T result); }
extern action_profile { action_profile(bit<32> size); }
extern action_selector {
    action_selector(HashAlgorithm algorithm, bit<32> size, bit<32> outputWidth);
}

// Arithmetic.
extern void hash<O, T, D, M>(out O result, in HashAlgorithm algo, in T base, in D data, in M max);
extern void random<T>(out T result, in T lo, in T hi);
extern void verify_checksum<T, O>(in bool condition, in T data, in O checksum, HashAlgorithm algo);
extern void update_checksum<T, O>(
    in bool condition, in T data, inout O checksum, HashAlgorithm algo);
extern void verify_checksum_with_payload<T, O>(
    in bool condition, in T data, in O checksum, HashAlgorithm algo);
extern void update_checksum_with_payload<T, O>(
    in bool condition, in T data, inout O checksum, HashAlgorithm algo);
extern Checksum16 { Checksum16(); bit<16> get<D>(in D data); }

// Where a packet goes.
extern void mark_to_drop(@optional inout standard_metadata_t standard_metadata);
extern void truncate(in bit<32> length);
extern void clone(in CloneType type, in bit<32> session);
extern void clone3<T>(in CloneType type, in bit<32> session, in T data);
extern void clone_preserving_field_list(in CloneType type, in bit<32> session, bit<8> index);
extern void resubmit<T>(in T data);
extern void resubmit_preserving_field_list(bit<8> index);
extern void recirculate<T>(in T data);
extern void recirculate_preserving_field_list(bit<8> index);

// Messages.
extern void digest<T>(in bit<32> receiver, in T data);
extern void log_msg<T>(string msg, @optional in T data);
extern void assert(in bool check);
extern void assume(in bool check);

parser Parser<H, M>(
    packet_in b, out H parsedHdr, inout M meta, inout standard_metadata_t standard_metadata);
control VerifyChecksum<H, M>(inout H hdr, inout M meta);
control Ingress<H, M>(inout H hdr, inout M meta, inout standard_metadata_t standard_metadata);
control Egress<H, M>(inout H hdr, inout M meta, inout standard_metadata_t standard_metadata);
control ComputeChecksum<H, M>(inout H hdr, inout M meta);
control Deparser<H>(packet_out b, in H hdr);
package V1Switch<H, M>(Parser<H, M> p, VerifyChecksum<H, M> vr, Ingress<H, M> ig, Egress<H, M> eg,
                       ComputeChecksum<H, M> ck, Deparser<H> dep);

#endif
