// SPDX-License-Identifier: GPL-2.0-only

#include "source-models.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa::source
{
namespace
{

class V1Model : public BasicModel
{
  public:
    explicit V1Model(Lowerer& lowerer)
        : BasicModel(lowerer)
    {
    }

    void Build(const Object& main) override;
    void Instantiate(Object& object) override;
    Item Invoke(const Call& call) override;
    void SetProperty(Id table, const Node& property, const Item& value) override;

  private:
    HashAlgorithm AlgorithmOf(const Item& item, Position at) const;
    Item InvokeMethod(const Call& call);
    void Access(const Call& call);
    void Hash(const Call& call);
    void AddChecksum(const Call& call);
    void Redirect(const Call& call);
    void Drop(const Call& call);

    std::string m_block;            ///< the package's parameter that is being lowered
    std::map<Id, Id> m_meterTables; ///< of the direct meters
};

void
V1Model::Build(const Object& main)
{
    Object& parser = InstanceOf(main, "p");
    const std::vector<P4Type::Member>& parameters = parser.type->members;
    if (main.type->name != "V1Switch" || parameters.size() != 4)
    {
        m_lowerer.Refuse(main.at, "the package " + Quote(main.type->name));
    }
    m_lowerer.GetContext().at = parser.type->node->at;
    const Item headers = m_lowerer.AllocateParameter(parameters[1].type, parameters[1].name, true);
    const Item metadata =
        m_lowerer.AllocateParameter(parameters[2].type, parameters[2].name, false);
    const Item standard = m_lowerer.Adopt(parameters[3].type, "standard_metadata", main.at);
    m_lowerer.LowerParser(parser, {{}, headers, metadata, standard});
    for (const std::string name : {"vr", "ig", "eg", "ck", "dep"})
    {
        m_block = name;
        Object& control = InstanceOf(main, name);
        Block body =
            m_lowerer.LowerControl(control,
                                   name == "dep" ? std::vector<Item>{{}, headers}
                                                 : std::vector{headers, metadata, standard});
        m_program.deparser = m_lowerer.TakeEmitted();
        if (name == "ig" || name == "eg")
        {
            (name == "ig" ? m_program.ingress : m_program.egress) = std::move(body);
        }
        else if (!body.empty())
        {
            m_lowerer.Refuse(control.type->node->at,
                             Concat("in v1model, a statement other than ",
                                    name == "dep" ? "'emit'" : "a checksum's",
                                    " in this control (",
                                    ToString(body[0].source),
                                    ")"));
        }
    }
    // A direct meter whose colour is never read is left as one that nothing runs.
    for (const auto& [meter, table] : m_meterTables)
    {
        m_program.meters[meter].table = m_program.meters[meter].result == NONE ? NONE : table;
    }
}

HashAlgorithm
V1Model::AlgorithmOf(const Item& item, Position at) const
{
    static const std::map<std::string, HashAlgorithm> algorithms = {
        {"crc32", HashAlgorithm::CRC32},
        {"crc32_custom", HashAlgorithm::CRC32},
        {"crc16", HashAlgorithm::CRC16},
        {"crc16_custom", HashAlgorithm::CRC16},
        {"identity", HashAlgorithm::IDENTITY},
        {"csum16", HashAlgorithm::CSUM16},
        {"xor16", HashAlgorithm::XOR16}};
    const std::string name = m_lowerer.EnumeratorOf(item, at);
    if (algorithms.count(name) == 0)
    {
        m_lowerer.Refuse(at, "the hash algorithm " + Quote(name));
    }
    return algorithms.at(name);
}

void
V1Model::Instantiate(Object& object)
{
    const std::string& type = object.type->name;
    if (type == "register")
    {
        const TypeRef cell = object.type->arguments.empty() ? nullptr : object.type->arguments[0];
        const bool isStruct = cell != nullptr && cell->kind == P4Type::STRUCT;
        const Type bits =
            isStruct ? Type(std::min<uint64_t>(m_lowerer.SizeOf(cell, object.at), MAX_WIDTH + 1))
                     : BitsOf(object);
        if (bits.width == 0 || bits.width > MAX_WIDTH)
        {
            m_lowerer.Refuse(object.at, "a register of " + Spell(cell));
        }
        object.id = m_program.registers.size();
        m_program.registers.push_back(
            {object.name, bits, SizeOf(object), false, m_lowerer.Locate(object.at)});
        m_program.registers.back().annotations = AnnotationsOf(object);
    }
    else if (type == "counter" || type == "direct_counter")
    {
        AddCounter(object, ChoiceOf(object, "type"));
    }
    else if (type == "meter" || type == "direct_meter")
    {
        AddMeter(object, ChoiceOf(object, "type"));
    }
    else if (type == "action_profile" || type == "action_selector")
    {
        object.id = m_program.profiles.size();
        m_program.profiles.push_back({object.name, SizeOf(object), {}});
        if (type == "action_selector")
        {
            m_program.profiles.back().algorithm =
                AlgorithmOf(ArgumentOf(object, "algorithm"), object.at);
        }
    }
    else if (type != "Checksum16")
    {
        m_lowerer.Refuse(object.at, "the extern " + Quote(type));
    }
}

void
V1Model::SetProperty(Id table, const Node& property, const Item& value)
{
    const std::string type = value.object != nullptr ? value.type->name : "";
    if (property.name == "implementation" && StartsWith(type, "action_"))
    {
        m_program.tables[table].profile = value.object->id;
    }
    else if (property.name == "counters" && type == "direct_counter")
    {
        Attach(m_program.counters[value.object->id], table, property.at);
    }
    else if (property.name == "meters" && type == "direct_meter")
    {
        Attach(m_program.meters[value.object->id], table, property.at);
        m_meterTables[value.object->id] = table;
    }
    else if (property.name == "support_timeout" && value.role == Item::VALUE && value.IsConstant())
    {
        m_program.tables[table].idleTimeout = value.expr.value != 0;
    }
    else
    {
        m_lowerer.Refuse(property.at,
                         Concat("this value for the table property ", Quote(property.name)));
    }
}

Item
V1Model::Invoke(const Call& call)
{
    const std::string& name = call.node->name;
    if (call.object != nullptr)
    {
        return InvokeMethod(call);
    }
    if (name == "verify")
    {
        m_lowerer.Emit(StatementKind::VERIFY,
                       0,
                       {ScalarOf(call, "check"), ScalarOf(call, "toSignal")});
    }
    else if (name == "mark_to_drop")
    {
        Drop(call);
    }
    else if (name == "hash")
    {
        Hash(call);
    }
    else if (name == "random")
    {
        const Expr& result = ScalarOf(call, "result");
        const Expr& high = ScalarOf(call, "hi");
        const uint32_t width = std::min(result.type.width, 32U);
        if (result.type.width > 32 && ToCount(high).value_or(UINT64_MAX) > UINT32_MAX)
        {
            m_lowerer.Refuse(call.at, "random() of more than 32 bits");
        }
        m_lowerer.EmitAssign(
            result,
            Resize(Random(width, Resize(ScalarOf(call, "lo"), width), Resize(high, width)),
                   result.type));
    }
    else if (StartsWith(name, "verify_checksum") || StartsWith(name, "update_checksum"))
    {
        AddChecksum(call);
    }
    else if (name == "truncate")
    {
        m_lowerer.Emit(StatementKind::TRUNCATE, 0, {ScalarOf(call, "length")});
    }
    else if (name == "digest" || name == "log_msg")
    {
        const Item* data = call.Find("data");
        const bool isNamed =
            name == "digest" && data != nullptr && data->type->kind == P4Type::STRUCT;
        Notify(isNamed ? data->type->name : Concat(name, "_", m_program.externs.size()),
               data,
               call.at);
    }
    else
    {
        Redirect(call);
    }
    return {};
}

Item
V1Model::InvokeMethod(const Call& call)
{
    const std::string name = Concat(call.object->type->name, ".", call.node->name);
    const Id id = call.object->id;
    const auto index = [&] { return m_lowerer.IndexOf(ArgumentOf(call, "index"), call.at); };
    if (name == "register.read" || name == "register.write")
    {
        Access(call);
    }
    else if (name == "counter.count")
    {
        m_lowerer.Emit(StatementKind::COUNT, id, {index()});
    }
    else if (name == "meter.execute_meter")
    {
        m_lowerer.Emit(StatementKind::METER, id, {index()}).targets = {ScalarOf(call, "result")};
    }
    else if (name == "direct_meter.read")
    {
        const Expr& result = ScalarOf(call, "result");
        Id& field = m_program.meters[id].result;
        if (result.op != Op::FIELD || (field != NONE && field != result.id))
        {
            m_lowerer.Refuse(call.at,
                             "reading a direct meter into a slice, or into several fields,");
        }
        field = result.id;
    }
    else if (name == "packet_in.length")
    {
        return MakeScalar(m_lowerer.Bits(32), Standard(PACKET_LENGTH));
    }
    else if (name != "direct_counter.count") // BMv2 counts each hit, whatever the action says.
    {
        m_lowerer.Refuse(call.at, "the extern " + Quote(name));
    }
    return {};
}

/// A struct lies in a cell as its fields end to end.
void
V1Model::Access(const Call& call)
{
    const Id id = call.object->id;
    const Type cell = m_program.registers[id].type;
    const Expr index = m_lowerer.IndexOf(ArgumentOf(call, "index"), call.at);
    if (call.node->name == "write")
    {
        std::vector<Expr> parts = DataOf(call, "value");
        parts.insert(parts.begin(), Constant(0, 0));
        m_lowerer.Emit(StatementKind::REGISTER_WRITE,
                       id,
                       {index, parts.size() == 2 ? parts[1] : CombineAll(Op::CONCAT, parts)});
        return;
    }
    const Item& result = ArgumentOf(call, "result");
    const Expr target =
        result.type->IsScalar() ? result.expr : m_lowerer.AllocateLocal(m_lowerer.Bits(cell)).expr;
    m_lowerer.Emit(StatementKind::REGISTER_READ, id, {index}).targets = {target};
    if (uint32_t end = cell.width; !result.type->IsScalar())
    {
        m_lowerer.Store(result, m_lowerer.Assemble(result.type, [&](const Type& bits) {
            return TakeBits(target, end -= bits.width, bits.width);
        }));
    }
}

/// The result is base + hash % max, or base if max is 0.
void
V1Model::Hash(const Call& call)
{
    const HashAlgorithm algorithm = AlgorithmOf(ArgumentOf(call, "algo"), call.at);
    const uint32_t width = algorithm == HashAlgorithm::IDENTITY ? 64
                           : algorithm == HashAlgorithm::CRC32  ? 32
                                                                : 16;
    const Expr& result = ScalarOf(call, "result");
    const Expr& most = ScalarOf(call, "max");
    const uint32_t bits = std::max(most.value.BitLength(), 1U) - 1;
    Expr hash = HashOf(algorithm, width, DataOf(call, "data"));
    if (most.op == Op::CONSTANT && (bits >= width || most.value.Slice(0, bits) == 0))
    {
        hash.type.width = std::min({bits, width, result.type.width});
        hash = bits == 0 ? Constant(0, 1) : hash;
    }
    else
    {
        const uint32_t common = std::max(width, most.op == Op::CONSTANT ? 0 : most.type.width);
        if (common > 64)
        {
            m_lowerer.Refuse(call.at, "a hash's 'max' of more than 64 bits");
        }
        hash = Combine(Op::MODULO, Resize(hash, common), Resize(most, common));
    }
    m_lowerer.EmitAssign(
        result,
        Combine(Op::ADD, Resize(hash, result.type), Resize(ScalarOf(call, "base"), result.type)));
}

void
V1Model::AddChecksum(const Call& call)
{
    const bool verifies = StartsWith(call.node->name, "verify");
    const Expr& field = ScalarOf(call, "checksum");
    if (m_block != (verifies ? "vr" : "ck"))
    {
        m_lowerer.Fail(call.at,
                       Concat(Quote(call.node->name),
                              " belongs in the control that ",
                              verifies ? "verifies" : "computes",
                              " checksums"));
    }
    if (field.op != Op::FIELD || m_lowerer.GetContext().isBranch)
    {
        m_lowerer.Refuse(call.at, "a checksum that is under an 'if', or is not a whole field,");
    }
    (verifies ? m_program.verifiedChecksums : m_program.updatedChecksums)
        .push_back({ScalarOf(call, "condition"),
                    field.id,
                    DataOf(call, "data"),
                    AlgorithmOf(ArgumentOf(call, "algo"), call.at),
                    EndsWith(call.node->name, "_payload")});
}

/// Clones, resubmits or recirculates.
void
V1Model::Redirect(const Call& call)
{
    const std::string& name = call.node->name;
    const bool clones =
        name == "clone" || name == "clone3" || name == "clone_preserving_field_list";
    if (!clones && !StartsWith(name, "resubmit") && !StartsWith(name, "recirculate"))
    {
        m_lowerer.Refuse(call.at, "the extern " + Quote(name));
    }
    const bool inIngress = clones
                               ? m_lowerer.EnumeratorOf(ArgumentOf(call, "type"), call.at) == "I2E"
                               : StartsWith(name, "resubmit");
    if (m_block != (inIngress ? "ig" : "eg"))
    {
        m_lowerer.Fail(
            call.at,
            Concat("this ", Quote(name), " belongs in ", inIngress ? "ingress" : "egress"));
    }
    const Item* index = call.Find("index");
    std::vector<Expr> kept = index != nullptr
                                 ? m_lowerer.GetFieldList(m_lowerer.CountOf(*index, call.at))
                                 : DataOf(call, "data");
    kept.erase(std::remove_if(kept.begin(),
                              kept.end(),
                              [](const Expr& each) { return each.op != Op::FIELD; }),
               kept.end());
    m_lowerer.Spend(kept.size());
    if (clones)
    {
        // simple_switch keeps 15 bits of a session's number.
        kept.insert(kept.begin(), Resize(ScalarOf(call, "session"), 15));
    }
    m_lowerer.Emit(clones      ? StatementKind::CLONE
                   : inIngress ? StatementKind::RESUBMIT
                               : StatementKind::RECIRCULATE,
                   0,
                   std::move(kept));
}

void
V1Model::Drop(const Call& call)
{
    const Item* standard = call.Find("standard_metadata");
    if (standard == nullptr || standard->Count() != STANDARD_FIELD_COUNT ||
        standard->Part(EGRESS_SPEC).expr.id == EGRESS_SPEC)
    {
        m_lowerer.Emit(StatementKind::DROP);
        return;
    }
    m_lowerer.EmitAssign(standard->Part(EGRESS_SPEC).expr, Constant(DROP_PORT, 9));
    m_lowerer.EmitAssign(standard->Part(MCAST_GRP).expr, Constant(0, 16));
}

} // namespace

std::unique_ptr<Model>
MakeV1Model(Lowerer& lowerer)
{
    return std::make_unique<V1Model>(lowerer);
}

} // namespace ns3::innet::pisa::source
