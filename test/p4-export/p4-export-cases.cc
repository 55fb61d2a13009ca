// SPDX-License-Identifier: GPL-2.0-only

#include "p4-export-support.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"

#include <random>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Packets on ports 0 to 3, with many bytes at the ends of their range.
Packets
MakeRandomPackets(size_t count, size_t size, uint32_t seed)
{
    std::mt19937 random(seed);
    Packets packets(count);
    for (Departure& packet : packets)
    {
        packet.port = random() % 4;
        const std::array<uint8_t, 4> edges = {0, 0xff, 0x80, 1};
        const uint32_t extremes = random() % 4;
        while (packet.bytes.size() < size)
        {
            packet.bytes.push_back(random() % 4 < extremes ? edges[random() % (extremes + 1)]
                                                           : random());
        }
    }
    return packets;
}

class ExpressionMaker
{
  public:
    ExpressionMaker(std::vector<Expr> inputs, uint32_t seed)
        : m_inputs(std::move(inputs)),
          m_random(seed)
    {
    }

    Expr Make(Type type, int depth)
    {
        const uint32_t choice = Pick(depth == 0 ? 2 : 14);
        const auto any = [&] { return Make(m_inputs[Pick(m_inputs.size())].type, depth - 1); };
        const auto same = [&] { return Make(type, depth - 1); };
        switch (choice)
        {
        case 0:
        case 1:
            return Cast(m_inputs[Pick(m_inputs.size())], type);
        case 2:
            return ~same();
        case 3:
            return Apply(Pick(2) == 0 ? Op::SHIFT_LEFT : Op::SHIFT_RIGHT,
                         same(),
                         Make(Pick(2) == 0 ? 3 : 12, 0));
        case 4: {
            const Expr condition = MakeCondition(depth - 1);
            const Expr first = same();
            return Select(condition, first, same());
        }
        case 5:
            return Cast(Slice(any(), 4, 1), type);
        case 6: {
            const Expr high = any();
            return Cast(Concatenate(high, any()), type);
        }
        case 7:
            return Cast(MakeCondition(depth - 1), type);
        case 8: {
            const std::array<HashAlgorithm, 3> hashes = {HashAlgorithm::CRC16,
                                                         HashAlgorithm::CRC32,
                                                         HashAlgorithm::IDENTITY};
            return Cast(HashOf(hashes[Pick(3)], 13, {Make(16, depth - 1), Make(8, 0)}), type);
        }
        case 9: {
            const Op op = Pick(2) == 0 ? Op::DIVIDE : Op::MODULO;
            const Expr dividend = Make(8, depth - 1);
            return Cast(Apply(op, dividend, Cast(Make(3, 0), 8)), type);
        }
        default: {
            const std::array<Op, 10> ops = {Op::ADD,
                                            Op::SUBTRACT,
                                            Op::MULTIPLY,
                                            Op::SATURATING_ADD,
                                            Op::SATURATING_SUBTRACT,
                                            Op::MINIMUM,
                                            Op::MAXIMUM,
                                            Op::BIT_AND,
                                            Op::BIT_OR,
                                            Op::BIT_XOR};
            const Op op = ops[Pick(ops.size())];
            const Expr first = same();
            return Apply(op,
                         first,
                         Pick(3) == 0 ? Constant(m_random() & LowMask(type.width), type) : same());
        }
        }
    }

  private:
    uint32_t Pick(size_t count)
    {
        return static_cast<uint32_t>(m_random() % count);
    }

    static Expr Apply(Op op, const Expr& a, const Expr& b)
    {
        return Binary(op, a, b);
    }

    Expr MakeCondition(int depth)
    {
        const Type type = m_inputs[Pick(m_inputs.size())].type;
        const auto op = static_cast<Op>(static_cast<uint32_t>(Op::EQUAL) + Pick(6));
        const Expr first = Make(type, depth);
        const Expr test = Binary(op, first, Make(type, 0));
        const uint32_t choice = Pick(4);
        return choice == 0 ? !test
                           : (choice == 1 ? test && Make(1, 0)
                                          : (choice == 2 ? !Make(1, 0) || test : test));
    }

    std::vector<Expr> m_inputs;
    std::mt19937_64 m_random;
};

/// Tables with each kind of key; their entries overlap, so that priorities matter.
Block
AddTables(ProgramBuilder& p, const HeaderRef& h, Entries& entries)
{
    const ActionRef mark = p.AddAction("hash", {{"in", 8}, {"delta", Signed(8)}});
    mark.Body({Assign(h["out"], h["out"] + mark["in"]),
               Assign(h["int"], Maximum(h["int"], mark["delta"]))});
    const ActionRef skip = p.AddAction("2 skip\n");
    const TableRef prefixes =
        p.AddTable("table", {Lpm(h["key"])}, {mark, skip}).Default(skip).DirectCounter("hits");
    const TableRef masks =
        p.AddTable("masks", {Ternary(h["key"]), Optional(Standard(INGRESS_PORT))}, {mark, skip});
    const TableRef ranges =
        p.AddTable("ranges",
                   {Range(Slice(h["key"], 7, 2), "middle"), Exact(h.IsValid(), "valid")},
                   {mark});
    const TableRef fixed = p.AddTable("fixed", {Ternary(h["bit"])}, {mark})
                               .ConstEntry({Match::Masked(0x81, 0x81)}, mark, {3, 0xf0})
                               .ConstEntry({Match::Masked(0x01, 0x01)}, mark, {5, 7});
    const TableRef chosen = p.AddTable("chosen", {Exact(Standard(INGRESS_PORT))}, {mark})
                                .Profile("choices", 16, {h["key"], h["bit"]});
    entries.tables = {{"table", {Match::Prefix(0x8000, 1)}, "hash", {1, 2}},
                      {"table", {Match::Prefix(0xff00, 8)}, "hash", {2, 0x80}},
                      {"masks", {Match::Any(), 1}, "hash", {4, 0}, 5},
                      {"masks", {Match::Masked(0xff, 0x0f), Match::Any()}, "hash", {8, 1}, 9},
                      {"masks", {Match::Masked(1, 1), Match::Any()}, "2 skip\n", {}, 5},
                      {"ranges", {Match::Between(0, 40), 1}, "hash", {16, 0xff}, 1},
                      {"ranges", {Match::Between(30, 35), 1}, "hash", {32, 9}, 2},
                      {"chosen", {0}, "", {}, 0, 70},
                      {"chosen", {2}, "", {}, 0, std::nullopt, 9}};
    entries.defaults = {{"masks", {}, "hash", {64, 3}}};
    entries.members = {{"choices", 70, "hash", {11, 0}},
                       {"choices", 5, "hash", {13, 0}},
                       {"choices", 6, "hash", {17, 0}}};
    entries.groups = {{"choices", 9, {5, 6, 70}}};
    return {Switch(prefixes,
                   {On({skip}, {Apply(ranges, {}, {Assign(h["out"], ~h["out"])})})},
                   {Apply(fixed)}),
            Apply(masks, {Call(mark, {1, -3})}),
            Apply(chosen)};
}

Block
AddRegisters(ProgramBuilder& p, const HeaderRef& h, Entries& entries)
{
    const Expr slot = Slice(h["bit"], 1, 0);
    const RegisterRef sums = p.AddRegister("register", Lanes(4, 16), 4);
    const RegisterActionRef add =
        sums.AddAction("add",
                       {If(sums.Cell() > h["v"],
                           {Assign(sums.Cell(), sums.Cell() - h["v"])},
                           {Assign(sums.Cell(), sums.Cell() + Lane(h["v"], 0))}),
                        Output(sums.Cell())});
    const RegisterRef span = p.AddPairedRegister("span", Signed(8), 4);
    const RegisterActionRef widen =
        span.AddAction("widen",
                       {Output(span.Low()),
                        Assign(span.Low(), Minimum(span.Low(), h["int"])),
                        Assign(span.High(), SaturatingAdd(span.High(), h["int"])),
                        If(span.High() < 0, {Output(span.High(), 1)})});
    const RegisterRef last = p.AddRegister("last", 48, 4);
    const Expr old = p.AddMetadata("old", 48);
    entries.registers = {{"register", 1, 0x1234, 2}, {"span", 2, 0x85}, {"span", 2, 0x11, 0, true}};
    return {Execute(add, slot, {h["v"]}),
            Assign(LaneRange(h["v"], 1, 3), LaneRange(h["v"], 0, 3) ^ LaneRange(h["v"], 1, 3)),
            Execute(widen, slot, {h["int"], h["high"]}),
            ReadRegister(old, last, slot),
            WriteRegister(last, slot, old + h["wide"]),
            Assign(h["wide"], old),
            Count(p.AddCounter("seen", 4), slot)};
}

} // namespace

ExportCase
MakeArithmeticCase(uint32_t seed)
{
    const std::vector<Type> types =
        {8, Signed(8), 13, Signed(11), 32, Signed(32), 64, Signed(48), 72};
    std::vector<Parameter> inputs;
    std::vector<Parameter> outputs;
    for (size_t i = 0; i < 4 * types.size(); ++i)
    {
        (i < types.size() ? inputs : outputs).push_back({Concat("f", i), types[i % types.size()]});
    }
    ProgramBuilder p("arithmetic");
    const HeaderRef in = p.AddHeader("operands", inputs);
    const HeaderRef out = p.AddHeader("results", outputs);
    p.AddState("start").Extract(in).Extract(out);
    ExpressionMaker maker(in.Fields(), seed);
    for (const Expr& field : out.Fields())
    {
        p.Ingress({Assign(field, maker.Make(field.type, 2))});
    }
    return {p.Build(), {}, MakeRandomPackets(200, 160, seed)};
}

ExportCase
MakeAbsentHeadersCase()
{
    ProgramBuilder p("absent");
    const HeaderRef h = p.AddHeader("h", {{"kind", 8}, {"flow", 32}, {"sum", 16}, {"late", 16}});
    const HeaderRef tcp = p.AddHeader("tcp", {{"ports", 32}});
    const HeaderRef udp = p.AddHeader("udp", {{"ports", 32}});
    p.AddState("start")
        .Extract(h)
        .Select({Slice(h["kind"], 1, 0)})
        .When({1}, "tcp")
        .When({2}, "udp");
    p.AddState("tcp").Extract(tcp);
    p.AddState("udp").Extract(udp);
    const Expr late = HashOf(HashAlgorithm::CRC16, 16, {h["kind"], tcp["ports"]});
    p.Ingress(
        {Assign(h["flow"],
                HashOf(HashAlgorithm::CRC32, 32, {h["flow"], tcp["ports"], udp["ports"]})),
         Assign(h["sum"], HashOf(HashAlgorithm::CSUM16, 16, {udp["ports"]})),
         If(tcp.IsValid(), {If(h["kind"] > 127, {SetInvalid(tcp)}), Assign(h["late"], late)})});
    // In P4, an error that is assigned is a name and no number.
    p.Ingress({Assign(Standard(PARSER_ERROR), Cast(Slice(h["kind"], 3, 2), 32)),
               Assign(h["kind"], Cast(Standard(PARSER_ERROR), 8))});
    return {p.Build(), {}, MakeRandomPackets(100, 60, 1)};
}

ExportCase
MakeStatefulCase()
{
    ProgramBuilder p("state */ ful");
    const HeaderRef h = p.AddHeader("header",
                                    {{"bit", 8},
                                     {"key", 16},
                                     {"out", 8},
                                     {"int", Signed(8)},
                                     {"high", Signed(8)},
                                     {"wide", 48},
                                     {"v", Lanes(4, 16)},
                                     {"sum", 16}});
    const StackRef labels = p.AddStack("labels", {{"label", 7}, {"last", 1}}, 3);
    const HeaderRef options = p.AddVarbitHeader("options", {{"kind", 8}, {"data", 24}});
    p.AddState("first")
        .Extract(h)
        .Select({Slice(h["bit"], 7, 6), Lookahead(1, 3)})
        .When({3, Match::Any()}, "state")
        .When({2, 1}, "options");
    p.AddState("state").Extract(labels).Select({labels.Last("last")}).When({0}, "state");
    p.AddState("options")
        .Do({Verify(h["out"] != 0xff, p.Error("TooBig"))})
        .Extract(options, Cast(Slice(h["key"], 1, 0), 32) << 3);

    ExportCase test;
    p.Ingress({If(Standard(PARSER_ERROR) == p.Error("TooBig"), {Drop(), Exit()}),
               Assign(h["out"], h["out"] + Cast(Standard(PARSER_ERROR), 8))});
    p.Ingress(AddTables(p, h, test.entries));
    p.Ingress(AddRegisters(p, h, test.entries));
    p.Ingress({If(labels[1].IsValid(),
                  {PopFront(labels)},
                  {PushFront(labels),
                   SetValid(labels[0]),
                   Assign(labels[0]["label"], 9),
                   Assign(labels[0]["last"], 1)}),
               Assign(Standard(EGRESS_SPEC), Cast(Slice(h["out"], 1, 0), 9))});
    p.Egress({If(h["key"] == 0, {Drop()}), If(Standard(EGRESS_PORT) == 3, {Truncate(36)})});
    p.UpdateChecksum(h.IsValid(), h["sum"], {h["key"], h["wide"]});
    test.program = p.Build();
    test.packets = MakeRandomPackets(400, 40, 1);
    return test;
}

ExportCase
MakeReplicatingCase()
{
    ProgramBuilder p("replicating");
    const HeaderRef h = p.AddHeader(
        "h",
        {{"what", 8}, {"kept", 8}, {"rid", 16}, {"kind", 8}, {"pipe", 8}, {"port", 16}});
    p.AddState("start").Extract(h);
    const Expr kept = p.AddMetadata("kept", 8);
    const Expr what = Slice(h["what"], 2, 0);
    const Expr first =
        Standard(INSTANCE_TYPE) == uint32_t{INSTANCE_NORMAL} && Standard(INGRESS_PORT) < 4;
    // Each pipe writes its own number, and must find no other there.
    const RegisterRef owner = p.AddRegister("owner", 8, 2);
    const RegisterActionRef claim = owner.AddAction(
        "claim",
        {Assign(owner.Cell(),
                owner.Cell() | (Constant(1, 8) << Slice(Standard(INGRESS_PORT), 8, 7))),
         Output(owner.Cell())});
    const uint32_t loopback = RecirculationPort(1);
    p.Ingress({Assign(h["kept"], kept),
               Assign(kept, h["what"]),
               Assign(Standard(EGRESS_SPEC), 1),
               If(Standard(INSTANCE_TYPE) == uint32_t{INSTANCE_NORMAL},
                  {Execute(claim, 1, {h["pipe"]}), Assign(h["port"], Standard(INGRESS_PORT))}),
               If(first,
                  {If(what == 0, {Assign(Standard(MCAST_GRP), 7)}),
                   If(what == 1, {Clone(5, {kept})}),
                   If(what == 2, {Resubmit({kept})}),
                   If(what == 3, {Assign(Standard(EGRESS_SPEC), loopback)}),
                   If(what == 4, {Assign(Standard(EGRESS_SPEC), 2)})})});
    p.Egress({Assign(h["rid"], Standard(EGRESS_RID)),
              Assign(h["kind"], Cast(Standard(INSTANCE_TYPE), 8) + kept),
              If(what == 4 && Standard(EGRESS_PORT) == 2, {Recirculate({kept})})});
    ExportCase test{p.Build(), {}, MakeRandomPackets(100, 20, 2), 2};
    test.entries.multicastGroups = {{7, {{0, 1}, {3, 1}, {0, 2}, {loopback, 3}}}};
    test.entries.mirrorSessions = {{5, 3}};
    test.entries.loopbackPorts = {loopback};
    return test;
}

ExportCase
MakeChipCase()
{
    ProgramBuilder p("chip");
    const HeaderRef ethernet = AddEthernetHeader(p);
    const HeaderRef tag = p.AddHeader(
        "tag",
        {{"low", Signed(16)}, {"colour", 8}, {"noise", 8}, {"count", 32}, {"port", 16}});
    const HeaderRef ipv4 = AddIpv4Header(p);
    p.AddState("start").Extract(ethernet).Select({ethernet["type"]}).When({0x0800}, "ipv4");
    p.AddState("ipv4").Extract(ipv4);
    const Expr bucket = p.AddMetadata("bucket", 10);
    const Expr old = p.AddMetadata("old", 32);
    const Expr step = p.AddMetadata("step", 16);

    const ActionRef forward = p.AddAction("forward", {{"port", 9}});
    forward.Body({Assign(Standard(EGRESS_SPEC), forward["port"])});
    const ActionRef drop = p.AddAction("drop").Body({Drop()});
    const TableRef routes =
        p.AddTable("routes", {Lpm(ipv4["dst"])}, {forward}).Profile("hops", 64, {ipv4["src"]});
    const TableRef guard =
        p.AddTable("guard", {Range(ipv4["ttl"]), Optional(Standard(INGRESS_PORT))}, {drop}, 64)
            .DirectCounter("guarded");
    const RegisterRef span = p.AddPairedRegister("span", Signed(16), 1024);
    const Expr length = Cast(ipv4["length"], Signed(16));
    const RegisterActionRef widen =
        span.AddAction("widen",
                       {Assign(span.Low(), Minimum(span.Low(), length)),
                        Assign(span.High(), Maximum(span.High(), length)),
                        Output(span.Low())});
    const RegisterRef packets = p.AddRegister("packets", 32, 1024);

    p.VerifyChecksum(ipv4.IsValid(), ipv4["checksum"], ipv4.Fields("checksum"));
    p.Ingress({If(!ipv4.IsValid() || Standard(CHECKSUM_ERROR) == 1,
                  {CallExtern(p.AddDigest("stranger", {{"mac", 48}}), {ethernet["src"]}), Drop()},
                  {SetValid(tag),
                   Assign(bucket, HashOf(HashAlgorithm::CRC16, 10, {ipv4["src"], ipv4["dst"]})),
                   Assign(tag["noise"], Random(8, 0, 255)),
                   Execute(widen, bucket, {tag["low"]}),
                   ReadRegister(old, packets, bucket),
                   Assign(old, old + 1),
                   WriteRegister(packets, bucket, old),
                   Assign(tag["count"], old),
                   Assign(step, ipv4["id"] + 1),
                   Assign(step, step ^ ipv4["length"]),
                   ExecuteMeter(p.AddMeter("rates", 1024), step & 1023, tag["colour"]),
                   Apply(routes),
                   Apply(guard)})});
    p.Egress({If(tag.IsValid(),
                 {Count(p.AddCounter("sent", 1024), bucket),
                  Assign(tag["port"], Standard(INGRESS_PORT)),
                  Assign(ipv4["ttl"], ipv4["ttl"] - 1)})});
    p.UpdateChecksum(ipv4.IsValid(), ipv4["checksum"], ipv4.Fields("checksum"));

    ExportCase test{p.Build(), {}, {}};
    test.entries.members = {{"hops", 1, "forward", {2}}, {"hops", 2, "forward", {3}}};
    test.entries.groups = {{"hops", 4, {1, 2}}};
    test.entries.tables = {{"routes", {Match::Prefix(0x0a000000, 8)}, "", {}, 0, std::nullopt, 4},
                           {"guard", {Match::Between(0, 1), Match::Any()}, "drop", {}, 1},
                           {"guard", {Match::Any(), 3}, "drop", {}, 2}};
    test.entries.multicastGroups = {{1, {{2, 0}, {3, 0}}}};
    test.entries.registers = {{"span", 3, 100}};
    test.entries.meters = {{"rates", std::nullopt, 1e6, 1500, 2e6, 3000}};
    return test;
}

} // namespace ns3::innet
