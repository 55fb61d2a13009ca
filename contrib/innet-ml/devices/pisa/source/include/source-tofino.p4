// SPDX-License-Identifier: GPL-2.0-only

// The interface of TNA and, where __TARGET_TOFINO__ is 2, of T2NA, under the names that programs for
// them use. Widths and names are those of Intel's "P4_16 Intel Tofino Native Architecture" and of
// p4c's Tofino back end. Some externs and packages are here only to be refused by name.

#ifndef INNET_TOFINO_P4
#define INNET_TOFINO_P4

#include <core.p4>

#if __TARGET_TOFINO__ == 2
#define INNET_BY_CHIP(first, second) second
#define INNET_TOFINO2(...) __VA_ARGS__
#else
#define INNET_BY_CHIP(first, second) first
#define INNET_TOFINO2(...)
#endif

#define PACK_VERSION(major, minor, patch) ((major) * 0x1000000 + (minor) * 0x1000 + (patch))
#define COMPILER_VERSION PACK_VERSION(9, 13, 4)
#define DEVPORT_PIPE(port) (port)[8:7]
#define DEVPORT_PORT(port) (port)[6:0]
#define DEVPORT_PIPE_MASK 0x180
#define DEVPORT_PORT_MASK 0x7f

#define DIGEST_TYPE_WIDTH 3
#define L1_EXCLUSION_ID_WIDTH 16
#define L2_EXCLUSION_ID_WIDTH 9
#define MIRROR_ID_WIDTH INNET_BY_CHIP(10, 8)
#define MIRROR_TYPE_WIDTH INNET_BY_CHIP(3, 4)
#define MULTICAST_GROUP_ID_WIDTH 16
#define PORT_ID_WIDTH 9
#define QUEUE_ID_WIDTH INNET_BY_CHIP(5, 7)
#define REPLICATION_ID_WIDTH 16
#define RESUBMIT_TYPE_WIDTH 3

typedef bit<DIGEST_TYPE_WIDTH> DigestType_t;
typedef bit<L1_EXCLUSION_ID_WIDTH> L1ExclusionId_t;
typedef bit<L2_EXCLUSION_ID_WIDTH> L2ExclusionId_t;
typedef bit<MIRROR_ID_WIDTH> MirrorId_t;
typedef bit<MIRROR_TYPE_WIDTH> MirrorType_t;
typedef bit<MULTICAST_GROUP_ID_WIDTH> MulticastGroupId_t;
typedef bit<PORT_ID_WIDTH> PortId_t;
typedef bit<QUEUE_ID_WIDTH> QueueId_t;
typedef bit<REPLICATION_ID_WIDTH> ReplicationId_t;
typedef bit<RESUBMIT_TYPE_WIDTH> ResubmitType_t;
typedef error ParserError_t;
INNET_TOFINO2(typedef MirrorType_t CloneId_t;)

const bit<32> PORT_METADATA_SIZE = INNET_BY_CHIP(64, 192);
const bit<16> PARSER_ERROR_OK = 0;
const bit<16> PARSER_ERROR_NO_MATCH = 1 << 0;
const bit<16> PARSER_ERROR_PARTIAL_HDR = 1 << 1;
const bit<16> PARSER_ERROR_CTR_RANGE = 1 << 2;
const bit<16> PARSER_ERROR_TIMEOUT_USER = 1 << 3;
const bit<16> PARSER_ERROR_TIMEOUT_HW = 1 << 4;
const bit<16> PARSER_ERROR_SRC_EXT = 1 << 5;
const bit<16> PARSER_ERROR_PHV_OWNER = 1 << 7;
const bit<16> PARSER_ERROR_MULTIWRITE = 1 << 8;
const bit<16> PARSER_ERROR_ARAM_MBE = 1 << 10;
const bit<16> PARSER_ERROR_FCS = 1 << 11;
const bit<16> INNET_BY_CHIP(PARSER_ERROR_DST_CONT = 1 << 6, PARSER_ERROR_CSUM_MBE = 1 << 12);

error { CounterRange, Timeout, PhvOwner, MultiWrite, IbufOverflow, IbufUnderflow }
match_kind { range, selector, atcam_partition_index INNET_TOFINO2(, dleft_hash) }
enum CounterType_t { PACKETS, BYTES, PACKETS_AND_BYTES }
enum HashAlgorithm_t { IDENTITY, RANDOM, XOR8, XOR16, XOR32, CRC8, CRC16, CRC32, CRC64, CUSTOM }
enum MathOp_t { MUL, SQR, SQRT, DIV, RSQR, RSQRT }
enum MeterType_t { PACKETS, BYTES }
enum SelectorMode_t { FAIR, RESILIENT }
enum bit<8> MeterColor_t { GREEN = 0, YELLOW = 1, RED = 3 }

// What the chip puts before a packet.
header ingress_intrinsic_metadata_t {
    bit<1> resubmit_flag; bit<1> _pad1; bit<2> packet_version; bit<3> _pad2;
    PortId_t ingress_port; bit<48> ingress_mac_tstamp;
}
header egress_intrinsic_metadata_t {
    bit<7> _pad0; PortId_t egress_port;
    bit<5> _pad1; bit<19> enq_qdepth; bit<6> _pad2; bit<2> enq_congest_stat;
#if __TARGET_TOFINO__ == 2
    bit<32> enq_tstamp;
    bit<5> _pad3; bit<19> deq_qdepth; bit<6> _pad4; bit<2> deq_congest_stat;
    bit<8> app_pool_congest_stat; bit<32> deq_timedelta;
    bit<16> egress_rid; bit<7> _pad5; bit<1> egress_rid_first;
    bit<1> _pad6; QueueId_t egress_qid; bit<5> _pad7; bit<3> egress_cos;
    bit<7> _pad8; bit<1> deflection_flag; bit<16> pkt_length; bit<8> _pad9;
#else
    bit<14> _pad3; bit<18> enq_tstamp;
    bit<5> _pad4; bit<19> deq_qdepth; bit<6> _pad5; bit<2> deq_congest_stat;
    bit<8> app_pool_congest_stat; bit<14> _pad6; bit<18> deq_timedelta;
    bit<16> egress_rid; bit<7> _pad7; bit<1> egress_rid_first;
    bit<3> _pad8; QueueId_t egress_qid; bit<5> _pad9; bit<3> egress_cos;
    bit<7> _pad10; bit<1> deflection_flag; bit<16> pkt_length;
#endif
}

// What the parsers tell the controls.
#define INNET_FROM_PARSER bit<48> global_tstamp; bit<32> global_ver; bit<16> parser_err;
struct ingress_intrinsic_metadata_from_parser_t { INNET_FROM_PARSER }
struct egress_intrinsic_metadata_from_parser_t { INNET_FROM_PARSER }

// What the controls tell the chip.
#define INNET_MIRRORING INNET_TOFINO2( \
    bit<1> mirror_io_select; bit<13> mirror_hash; bit<3> mirror_ingress_cos; \
    bit<1> mirror_deflect_on_drop; bit<1> mirror_multicast_ctrl; PortId_t mirror_egress_port; \
    QueueId_t mirror_qid; bit<8> mirror_coalesce_length; bit<32> adv_flow_ctl; \
    bit<14> mtu_trunc_len; bit<1> mtu_trunc_err_f;)
struct ingress_intrinsic_metadata_for_deparser_t {
    bit<3> drop_ctl; DigestType_t digest_type; ResubmitType_t resubmit_type;
    MirrorType_t mirror_type; INNET_MIRRORING
    INNET_TOFINO2(bit<1> pktgen; bit<14> pktgen_address; bit<10> pktgen_length;)
}
struct egress_intrinsic_metadata_for_deparser_t {
    bit<3> drop_ctl; MirrorType_t mirror_type; bit<1> coalesce_flush; bit<7> coalesce_length;
    INNET_MIRRORING
}
struct ingress_intrinsic_metadata_for_tm_t {
    PortId_t ucast_egress_port; bit<1> bypass_egress; bit<1> deflect_on_drop;
    bit<3> ingress_cos; QueueId_t qid; bit<3> icos_for_copy_to_cpu; bit<1> copy_to_cpu;
    bit<2> packet_color; bit<1> disable_ucast_cutthru; bit<1> enable_mcast_cutthru;
    MulticastGroupId_t mcast_grp_a; MulticastGroupId_t mcast_grp_b;
    bit<13> level1_mcast_hash; bit<13> level2_mcast_hash;
    L1ExclusionId_t level1_exclusion_id; L2ExclusionId_t level2_exclusion_id; bit<16> rid;
}
struct egress_intrinsic_metadata_for_output_port_t {
    bit<1> capture_tstamp_on_tx; bit<1> update_delay_on_tx;
}

// Headers that a program may parse, though nothing here generates them.
#define INNET_PKTGEN \
    bit<INNET_BY_CHIP(3, 2)> _pad1; bit<2> pipe_id; bit<INNET_BY_CHIP(3, 4)> app_id;
#define INNET_BATCH bit<8> _pad2; bit<16> batch_id;
header pktgen_timer_header_t { INNET_PKTGEN INNET_BATCH bit<16> packet_id; }
header pktgen_port_down_header_t {
    INNET_PKTGEN bit<15> _pad2; PortId_t port_num; bit<16> packet_id;
}
header pktgen_recirc_header_t {
    INNET_PKTGEN INNET_BY_CHIP(bit<24> key;, INNET_BATCH) bit<16> packet_id;
}
header ptp_metadata_t { bit<8> udp_cksum_byte_offset; bit<8> cf_byte_offset; bit<48> updated_cf; }
#if __TARGET_TOFINO__ == 2
header pktgen_deparser_header_t { INNET_PKTGEN INNET_BATCH bit<16> packet_id; }
header pktgen_pfc_header_t { INNET_PKTGEN bit<40> _pad2; }
header ghost_intrinsic_metadata_t { bit<1> ping_pong; bit<18> qlength; bit<11> qid; bit<2> pipe_id; }
#endif

// Parsers and deparsers.
extern T port_metadata_unpack<T>(packet_in pkt);
extern ParserPriority { ParserPriority(); void set(in bit<3> prio); }
extern ParserCounter {
    ParserCounter();
    bool is_negative();
    bool is_zero();
    void decrement(in bit<8> value);
    void increment(in bit<8> value);
    void set<T>(in T value);
    void set<T>(in T field, in bit<8> max, in bit<8> rotate, in bit<INNET_BY_CHIP(3, 8)> mask,
                in bit<8> add);
}
extern Checksum {
    Checksum();
    bit<16> get();
    bit<16> update<T>(in T data, @optional in bool zeros_as_ones);
    bool verify();
    void add<T>(in T data);
    void subtract<T>(in T data);
    void subtract_all_and_deposit<T>(out T residual);
}
extern Digest<T> { Digest(@optional DigestType_t digest_type); void pack(in T data); }
extern Resubmit {
    Resubmit(@optional ResubmitType_t resubmit_type);
    void emit<T>(@optional in T hdr);
}
extern Mirror {
    Mirror(@optional MirrorType_t mirror_type);
    void emit<T>(in MirrorId_t session_id, @optional in T hdr);
}

// Arithmetic.
extern T max<T>(in T t1, in T t2);
extern T min<T>(in T t1, in T t2);
extern bit<32> sizeInBits<H>(in H h);
extern bit<32> sizeInBytes<H>(in H h);
extern bool is_validated<T>(in T field);
extern void invalidate<T>(in T field);
extern void funnel_shift_right<T>(inout T dst, in T src1, in T src2, int shift_amount);
extern Random<W> { Random(); W get(); }
extern CRCPolynomial<T> {
    CRCPolynomial(T coeff, bool reversed, bool msb, bool extended, T init, T xor);
}
extern Hash<W> {
    Hash(HashAlgorithm_t algo, @optional CRCPolynomial<_> poly);
    W get<D>(in D data);
}

// Counters and meters.
#define INNET_ACCOUNTING INNET_TOFINO2(, @optional bool true_egress_accounting)
#define INNET_ADJUST @optional in bit<32> adjust_byte_count
#define INNET_COLOURS bit<8> red, bit<8> yellow, bit<8> green
extern Counter<W, I> {
    Counter(bit<32> size, CounterType_t type INNET_ACCOUNTING);
    void count(in I index, INNET_ADJUST);
}
extern DirectCounter<W> {
    DirectCounter(CounterType_t type INNET_ACCOUNTING);
    void count(INNET_ADJUST);
}
extern Meter<I> {
    Meter(bit<32> size, MeterType_t type INNET_ACCOUNTING);
    Meter(bit<32> size, MeterType_t type, INNET_COLOURS INNET_ACCOUNTING);
    bit<8> execute(in I index, in MeterColor_t color, INNET_ADJUST);
    bit<8> execute(in I index, INNET_ADJUST);
}
extern DirectMeter {
    DirectMeter(MeterType_t type INNET_ACCOUNTING);
    DirectMeter(MeterType_t type, INNET_COLOURS INNET_ACCOUNTING);
    bit<8> execute(in MeterColor_t color, INNET_ADJUST);
    bit<8> execute(INNET_ADJUST);
}
extern Lpf<T, I> { Lpf(bit<32> size); T execute(in T val, in I index); }
extern DirectLpf<T> { DirectLpf(); T execute(in T val); }
#define INNET_VERDICTS bit<8> drop_value, bit<8> no_drop_value
extern Wred<T, I> { Wred(bit<32> size, INNET_VERDICTS); bit<8> execute(in T val, in I index); }
extern DirectWred<T> { DirectWred(INNET_VERDICTS); bit<8> execute(in T val); }

// Registers.
extern Register<T, I> {
    Register(bit<32> size, @optional T initial_value);
    T read(in I index);
    T write(in I index, in T value);
    INNET_TOFINO2(void clear(in T value, @optional in T busy);)
}
extern DirectRegister<T> {
    DirectRegister(@optional T initial_value);
    T read();
    T write(in T value);
    INNET_TOFINO2(void clear(in T value, @optional in T busy);)
}
extern RegisterParam<T> { RegisterParam(T initial_value); T read(); }
#define INNET_FOUR(T) T, T, T, T
extern MathUnit<T> {
    MathUnit(MathOp_t op, int factor);
    MathUnit(MathOp_t op, int A, int B);
    MathUnit(bool invert, int<2> shift, int<6> scale,
             tuple<INNET_FOUR(bit<8>), INNET_FOUR(bit<8>), INNET_FOUR(bit<8>), INNET_FOUR(bit<8>)> data);
    T execute(in T x);
}
#define INNET_MORE INNET_TOFINO2(, @optional out U rv2, @optional out U rv3, @optional out U rv4)
#define INNET_COMPARISONS INNET_BY_CHIP(@optional in bool cmplo, @optional in bool cmp0), \
    INNET_BY_CHIP(@optional in bool cmphi, @optional in bool cmp1) \
    INNET_TOFINO2(, @optional in bool cmp2, @optional in bool cmp3)
extern RegisterAction<T, I, U> {
    RegisterAction(Register<_, _> reg);
    abstract void apply(inout T value, @optional out U rv INNET_MORE);
    U execute(in I index INNET_MORE);
    U execute_log();
    U predicate(INNET_COMPARISONS);
    INNET_TOFINO2(U address(); U enqueue(); U dequeue(); U push(); U pop(); void sweep();)
}
extern DirectRegisterAction<T, U> {
    DirectRegisterAction(DirectRegister<T> reg);
    abstract void apply(inout T value, @optional out U rv INNET_MORE);
    U execute(INNET_TOFINO2(@optional out U rv2, @optional out U rv3, @optional out U rv4));
    U predicate(INNET_COMPARISONS);
}
#if __TARGET_TOFINO__ == 2
#define INNET_LIST(...) __VA_ARGS__
#define INNET_ACTIONS(N, TYPES, ...) \
    extern RegisterAction##N<T, I, INNET_LIST TYPES> { \
        RegisterAction##N(Register<_, _> reg); \
        abstract void apply(inout T value, out U1 rv1, __VA_ARGS__); \
        U1 execute(in I index, __VA_ARGS__); \
        U predicate<U>(INNET_COMPARISONS); \
    } \
    extern DirectRegisterAction##N<T, INNET_LIST TYPES> { \
        DirectRegisterAction##N(DirectRegister<T> reg); \
        abstract void apply(inout T value, out U1 rv1, __VA_ARGS__); \
        U1 execute(__VA_ARGS__); \
        U predicate<U>(INNET_COMPARISONS); \
    } \
    extern LearnAction##N<T, I, D, INNET_LIST TYPES> { LearnAction##N(Register<_, _> reg); } \
    extern MinMaxAction##N<T, I, INNET_LIST TYPES> { MinMaxAction##N(Register<_, _> reg); }
INNET_ACTIONS(2, (U1, U2), out U2 rv2)
INNET_ACTIONS(3, (U1, U2, U3), out U2 rv2, out U3 rv3)
INNET_ACTIONS(4, (U1, U2, U3, U4), out U2 rv2, out U3 rv3, out U4 rv4)
extern LearnAction<T, I, D, U> { LearnAction(Register<_, _> reg); }
extern MinMaxAction<T, I, U> { MinMaxAction(Register<_, _> reg); }
extern Pktgen { Pktgen(); }
extern IdleTimeout { IdleTimeout(); }
#endif

// How tables are built.
extern ActionProfile { ActionProfile(bit<32> size); }
extern ActionSelector {
    ActionSelector(ActionProfile action_profile, Hash<_> hash, SelectorMode_t mode,
                   bit<32> max_group_size, bit<32> num_groups);
    ActionSelector(ActionProfile action_profile, Hash<_> hash, SelectorMode_t mode,
                   Register<bit<1>, _> reg, bit<32> max_group_size, bit<32> num_groups);
    ActionSelector(bit<32> size, Hash<_> hash, SelectorMode_t mode,
                   @optional Register<bit<1>, _> reg);
}
extern SelectorAction { SelectorAction(ActionSelector sel); }
extern Atcam { Atcam(@optional bit<32> number_partitions); }
extern Alpm {
    Alpm(@optional bit<32> number_partitions, @optional bit<32> subtrees_per_partition,
         @optional bit<32> atcam_subset_width, @optional bit<32> shift_granularity);
}

// The pipeline.
parser IngressParserT<H, M>(packet_in pkt, out H hdr, out M ig_md,
    @optional out ingress_intrinsic_metadata_t ig_intr_md,
    @optional out ingress_intrinsic_metadata_for_tm_t ig_intr_md_for_tm,
    @optional out ingress_intrinsic_metadata_from_parser_t ig_intr_md_from_prsr);
control IngressT<H, M>(inout H hdr, inout M ig_md,
    @optional in ingress_intrinsic_metadata_t ig_intr_md,
    @optional in ingress_intrinsic_metadata_from_parser_t ig_intr_md_from_prsr,
    @optional inout ingress_intrinsic_metadata_for_deparser_t ig_intr_md_for_dprsr,
    @optional inout ingress_intrinsic_metadata_for_tm_t ig_intr_md_for_tm
    INNET_TOFINO2(, @optional in ghost_intrinsic_metadata_t gh_intr_md));
control IngressDeparserT<H, M>(packet_out pkt, inout H hdr, in M metadata,
    @optional in ingress_intrinsic_metadata_for_deparser_t ig_intr_md_for_dprsr,
    @optional in ingress_intrinsic_metadata_t ig_intr_md);
parser EgressParserT<H, M>(packet_in pkt, out H hdr, out M eg_md,
    @optional out egress_intrinsic_metadata_t eg_intr_md,
    @optional out egress_intrinsic_metadata_from_parser_t eg_intr_md_from_prsr,
    @optional out egress_intrinsic_metadata_for_deparser_t eg_intr_md_for_dprsr);
control EgressT<H, M>(inout H hdr, inout M eg_md,
    @optional in egress_intrinsic_metadata_t eg_intr_md,
    @optional in egress_intrinsic_metadata_from_parser_t eg_intr_md_from_prsr,
    @optional inout egress_intrinsic_metadata_for_deparser_t eg_intr_md_for_dprsr,
    @optional inout egress_intrinsic_metadata_for_output_port_t eg_intr_md_for_oport);
control EgressDeparserT<H, M>(packet_out pkt, inout H hdr, in M metadata,
    @optional in egress_intrinsic_metadata_for_deparser_t eg_intr_md_for_dprsr,
    @optional in egress_intrinsic_metadata_t eg_intr_md,
    @optional in egress_intrinsic_metadata_from_parser_t eg_intr_md_from_prsr);
INNET_TOFINO2(control GhostT(in ghost_intrinsic_metadata_t gh_intr_md);)

package Pipeline<IH, IM, EH, EM>(
    IngressParserT<IH, IM> ingress_parser, IngressT<IH, IM> ingress,
    IngressDeparserT<IH, IM> ingress_deparser,
    EgressParserT<EH, EM> egress_parser, EgressT<EH, EM> egress,
    EgressDeparserT<EH, EM> egress_deparser INNET_TOFINO2(, @optional GhostT ghost));
#define INNET_PIPE(N) IH##N, IM##N, EH##N, EM##N
package Switch<INNET_PIPE(0), INNET_PIPE(1), INNET_PIPE(2), INNET_PIPE(3)>(
    Pipeline<INNET_PIPE(0)> pipe0, @optional Pipeline<INNET_PIPE(1)> pipe1,
    @optional Pipeline<INNET_PIPE(2)> pipe2, @optional Pipeline<INNET_PIPE(3)> pipe3);

// With a parser for each group of ports.
#define INNET_THREE(T, A, B, C) @optional T<H, M> A, @optional T<H, M> B, @optional T<H, M> C
#define INNET_PARSERS(T) INNET_THREE(T, prsr0, prsr1, prsr2), INNET_THREE(T, prsr3, prsr4, prsr5), \
    INNET_THREE(T, prsr6, prsr7, prsr8), INNET_THREE(T, prsr9, prsr10, prsr11), \
    INNET_THREE(T, prsr12, prsr13, prsr14), INNET_THREE(T, prsr15, prsr16, prsr17)
package IngressParsers<H, M>(INNET_PARSERS(IngressParserT));
package EgressParsers<H, M>(INNET_PARSERS(EgressParserT));
package MultiParserPipeline<IH, IM, EH, EM>(
    IngressParsers<IH, IM> ig_prsr, IngressT<IH, IM> ingress,
    IngressDeparserT<IH, IM> ingress_deparser, EgressParsers<EH, EM> eg_prsr,
    EgressT<EH, EM> egress, EgressDeparserT<EH, EM> egress_deparser);
package MultiParserSwitch<P0, P1, P2, P3>(
    P0 pipe0, @optional P1 pipe1, @optional P2 pipe2, @optional P3 pipe3);

#endif
