// SPDX-License-Identifier: GPL-2.0-only

#include "source-tofino.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>
#include <utility>

namespace ns3::innet::pisa::source
{
namespace
{

bool
IsRegisterAction(const std::string& type)
{
    return StartsWith(type, "RegisterAction") || StartsWith(type, "DirectRegisterAction");
}

} // namespace

std::unique_ptr<Model>
MakeTofinoModel(Lowerer& lowerer)
{
    return std::make_unique<TofinoModel>(lowerer);
}

TofinoModel::TofinoModel(Lowerer& lowerer)
    : BasicModel(lowerer)
{
}

void
TofinoModel::Build(const Object& main)
{
    const Object& pipeline = FindPipeline(main);
    m_program.pipeline = pipeline.declaration != nullptr ? pipeline.name : "pipe";
    BuildHalf(pipeline, "ingress");
    if (m_program.portMetadata == NONE)
    {
        AddPortMetadata(m_program,
                        m_parserName + ".$PORT_METADATA",
                        {{"$DEFAULT_FIELD", 8 * TraitsOf(m_program.architecture).resubmitBytes}});
    }
    BuildHalf(pipeline, "egress");
    PadResubmittedHeaders();
}

/// The chip's compiler fills such a type up to all that can be resubmitted, wherever it is used.
void
TofinoModel::PadResubmittedHeaders()
{
    const uint32_t full = 8 * TraitsOf(m_program.architecture).resubmitBytes;
    for (Id id = CountIntrinsicHeaders(m_program.architecture); id < m_program.headers.size(); ++id)
    {
        const uint32_t width = HeaderWidth(m_program, id);
        if (m_resubmitted.count(m_program.headers[id].typeName) != 0 && width < full)
        {
            m_program.headers[id].fields.push_back(m_program.fields.size());
            m_program.fields.push_back({"$rest", full - width, id, false, {{"padding"}}});
        }
    }
}

const Object&
TofinoModel::FindPipeline(const Object& main) const
{
    if (main.type->name != "Switch")
    {
        m_lowerer.Refuse(main.at, "the package " + Quote(main.type->name));
    }
    const Object& pipeline = InstanceOf(main, "pipe0");
    for (const auto& each : main.arguments)
    {
        if (&InstanceOf(main, each.first) != &pipeline)
        {
            m_lowerer.Fail(main.at,
                           "a Switch with different pipelines is not supported; to check or run "
                           "one of them, name only that here");
        }
    }
    if (pipeline.arguments.count("ghost") != 0)
    {
        m_lowerer.Refuse(pipeline.at, "the ghost thread");
    }
    return pipeline;
}

/// @return the arguments of a parser or control of the pipeline
std::vector<Item>
TofinoModel::BindPipeline(const Object& block, const Item& headers, const Item& metadata)
{
    std::vector<Item> args;
    size_t own = 0;
    for (const P4Type::Member& parameter : block.type->members)
    {
        if (parameter.type->kind == P4Type::EXTERN || own < 2)
        {
            args.push_back(parameter.type->kind == P4Type::EXTERN ? Item()
                           : own++ == 0                           ? headers
                                                                  : metadata);
            continue;
        }
        const auto begin = m_program.headers.begin();
        const auto end = begin + CountIntrinsicHeaders(m_program.architecture);
        const auto found = std::find_if(begin, end, [&](const Header& header) {
            return header.typeName == parameter.type->name;
        });
        if (found == end)
        {
            m_lowerer.Refuse(parameter.node->at, "a parameter of type " + Spell(parameter.type));
        }
        args.push_back(m_lowerer.Adopt(parameter.type, found->name, parameter.node->at));
    }
    return args;
}

void
TofinoModel::BuildHalf(const Object& pipeline, const std::string& half)
{
    const bool isIngress = half == "ingress";
    Object& parser = InstanceOf(pipeline, half + "_parser");
    Object& control = InstanceOf(pipeline, half);
    Object& deparser = InstanceOf(pipeline, half + "_deparser");
    const std::vector<P4Type::Member>& parameters = control.type->members;
    if (parameters.size() < 2)
    {
        m_lowerer.Refuse(pipeline.at, "a pipeline with no headers and metadata");
    }
    m_half = half;
    m_lowerer.GetContext().at = control.type->node->at;
    const Item headers = m_lowerer.AllocateParameter(parameters[0].type, parameters[0].name, true);
    const Item metadata =
        m_lowerer.AllocateParameter(parameters[1].type, parameters[1].name, false);
    m_parserName = parser.type->name;
    m_program.egressStart = m_lowerer.LowerParser(parser, BindPipeline(parser, headers, metadata));
    for (const Deposit& deposit : std::exchange(m_deposits, {}))
    {
        PlaceDeposit(deposit);
    }
    (isIngress ? m_program.ingress : m_program.egress) =
        m_lowerer.LowerControl(control, BindPipeline(control, headers, metadata));
    m_inDeparser = true;
    (isIngress ? m_program.ingressDeparser : m_program.egressDeparser) =
        m_lowerer.LowerControl(deparser, BindPipeline(deparser, headers, metadata));
    m_inDeparser = false;
    (isIngress ? m_program.ingressEmits : m_program.deparser) = m_lowerer.TakeEmitted();
}

void
TofinoModel::Instantiate(Object& object)
{
    static const std::set<std::string> stateless = {"Alpm",
                                                    "Atcam",
                                                    "Checksum",
                                                    "CRCPolynomial",
                                                    "Digest",
                                                    "IdleTimeout",
                                                    "Mirror",
                                                    "ParserCounter",
                                                    "ParserPriority",
                                                    "Random",
                                                    "Resubmit"};
    const std::string& type = object.type->name;
    if (const auto late = object.arguments.find("true_egress_accounting");
        late != object.arguments.end() && late->second.expr.value != 0)
    {
        m_lowerer.Refuse(object.at, "true_egress_accounting");
    }
    if (type == "Register" || type == "DirectRegister")
    {
        AddRegister(object);
    }
    else if (type == "Counter" || type == "DirectCounter")
    {
        AddCounter(object, ChoiceOf(object, "type"));
        m_program.counters.back().width = std::min(BitsOf(object).width, 64U);
    }
    else if (type == "Meter" || type == "DirectMeter")
    {
        AddMeter(object, ChoiceOf(object, "type"));
        if (object.arguments.count("red") != 0)
        {
            m_program.meters.back().colours = {SizeOf(object, "green"),
                                               SizeOf(object, "yellow"),
                                               SizeOf(object, "red")};
        }
    }
    else if (type == "RegisterParam")
    {
        object.id = m_program.registerParams.size();
        m_program.registerParams.push_back(
            {object.name, BitsOf(object), ArgumentOf(object, "initial_value").expr.value});
    }
    else if (type == "MathUnit")
    {
        AddMathUnit(object);
    }
    else if (type == "Hash")
    {
        AddHash(object);
    }
    else if (type == "ActionProfile" || type == "ActionSelector")
    {
        AddSelector(object);
    }
    else if (stateless.count(type) == 0 && !IsRegisterAction(type))
    {
        m_lowerer.Refuse(object.at, "the extern " + Quote(type));
    }
}

/// A selector and its profile are one object in the program.
void
TofinoModel::AddSelector(Object& object)
{
    if (object.arguments.count("reg") != 0)
    {
        m_lowerer.Refuse(object.at, "an ActionSelector whose members are in a register");
    }
    const bool hasProfile = object.arguments.count("action_profile") != 0;
    object.id = hasProfile ? InstanceOf(object, "action_profile", "ActionProfile").id
                           : m_program.profiles.size();
    if (!hasProfile)
    {
        m_program.profiles.push_back({object.name, SizeOf(object), {}});
    }
    ActionProfile& profile = m_program.profiles[object.id];
    const Annotations annotations = AnnotationsOf(object);
    profile.annotations.insert(profile.annotations.end(), annotations.begin(), annotations.end());
    if (object.type->name == "ActionSelector")
    {
        profile.algorithm = HashAlgorithm::UNIT;
        profile.hash = InstanceOf(object, "hash", "Hash").id;
        profile.selectorName = hasProfile ? object.name : "";
    }
    if (hasProfile)
    {
        profile.annotations.push_back(
            {"selector_max_group_size", {Concat(SizeOf(object, "max_group_size"))}});
        profile.annotations.push_back(
            {"selector_num_max_groups", {Concat(SizeOf(object, "num_groups"))}});
    }
}

void
TofinoModel::SetProperty(Id id, const Node& property, const Item& value)
{
    static const std::set<std::string> layout = {"number_partitions",
                                                 "subtrees_per_partition",
                                                 "requires_versioning",
                                                 "ways",
                                                 "pack",
                                                 "immediate",
                                                 "ternary"};
    const std::string& name = property.name;
    const std::string type = value.object != nullptr ? value.type->name : "";
    const bool isConstant =
        value.role == Item::VALUE && value.type->IsScalar() && value.IsConstant();
    Table& table = m_program.tables[id];
    if (name == "implementation" && (type == "ActionProfile" || type == "ActionSelector"))
    {
        table.profile = value.object->id;
    }
    else if (name == "counters" && type == "DirectCounter")
    {
        Attach(m_program.counters[value.object->id], id, property.at);
    }
    else if (name == "meters" && type == "DirectMeter")
    {
        Attach(m_program.meters[value.object->id], id, property.at);
    }
    else if (name == "registers" && type == "DirectRegister")
    {
        Attach(m_program.registers[value.object->id], id, property.at);
    }
    else if (name == "idle_timeout" && (isConstant || type == "IdleTimeout"))
    {
        table.idleTimeout = !isConstant || value.expr.value != 0;
    }
    else if (type == "Alpm" || type == "Atcam")
    {
        table.annotations.push_back({ToLower(type), {"1"}});
        for (const auto& each : value.object->arguments)
        {
            const std::string key =
                type == "Alpm" && each.first == "number_partitions" ? "partitions" : each.first;
            table.annotations.push_back(
                {Concat(ToLower(type), "_", key), {Concat(SizeOf(*value.object, each.first))}});
        }
    }
    else if (layout.count(name) != 0 && isConstant)
    {
        table.annotations.push_back({name, {value.expr.value.ToString()}});
    }
    else
    {
        m_lowerer.Refuse(property.at,
                         name == "proxy_hash" ? "proxy_hash"
                                              : "this value for the table property " + Quote(name));
    }
}

Item
TofinoModel::Invoke(const Call& call)
{
    if (call.object == nullptr)
    {
        return InvokeFunction(call);
    }
    const std::string& type = call.object->type->name;
    const std::string& method = call.node->name;
    if (type == "MathUnit" || type == "RegisterParam" ||
        (IsRegisterAction(type) && method == "predicate"))
    {
        return InvokeInAction(call);
    }
    if (IsRegisterAction(type) && method == "execute")
    {
        return Execute(call);
    }
    if ((type == "Register" || type == "DirectRegister") && (method == "read" || method == "write"))
    {
        return Access(call);
    }
    if (type == "Counter" || type == "DirectCounter" || type == "Meter" || type == "DirectMeter")
    {
        return Count(call);
    }
    if (type == "Hash" || type == "Random")
    {
        return type == "Hash" ? GetHash(call) : GetRandom(call);
    }
    if (type == "Checksum" || type == "ParserCounter")
    {
        return type == "Checksum" ? RunChecksum(call) : RunParserCounter(call);
    }
    if (type == "Mirror" || type == "Resubmit" || type == "Digest")
    {
        Send(call);
    }
    else if (type !=
             "ParserPriority") // It says what to drop when a parser falls behind; none does.
    {
        m_lowerer.Refuse(call.at, "the extern " + Quote(Concat(type, ".", method)));
    }
    return {};
}

Item
TofinoModel::InvokeFunction(const Call& call)
{
    const std::string& name = call.node->name;
    if (name == "min" || name == "max")
    {
        const Expr& a = ScalarOf(call, "t1");
        const Expr& b = ScalarOf(call, "t2");
        const Type type(std::max(a.type.width, b.type.width), a.type.isSigned);
        return MakeScalar(
            call.result,
            Combine(name == "min" ? Op::MINIMUM : Op::MAXIMUM, Resize(a, type), Resize(b, type)));
    }
    if (name == "port_metadata_unpack")
    {
        return UnpackPortMetadata(call);
    }
    if (name == "funnel_shift_right")
    {
        const Expr& target = ScalarOf(call, "dst");
        const uint64_t shift =
            m_lowerer.CountOf(ArgumentOf(call, "shift_amount"), call.at, target.type.width);
        const Expr both = Combine(Op::CONCAT, ScalarOf(call, "src1"), ScalarOf(call, "src2"));
        m_lowerer.EmitAssign(target, Resize(TakeBits(both, shift, target.type.width), target.type));
        return {};
    }
    if (name == "invalidate" || name == "is_validated")
    {
        const Expr& field = ScalarOf(call, "field");
        const Id validity = field.op == Op::FIELD ? ValidityOf(m_program, field.id) : NONE;
        if (validity == NONE)
        {
            m_lowerer.Refuse(call.at, Quote(name) + " of this field");
        }
        name == "invalidate" ? m_lowerer.EmitAssign(FieldExpr(m_program, validity), Constant(0, 1))
                             : void();
        return name == "invalidate" ? Item()
                                    : MakeScalar(call.result, FieldExpr(m_program, validity));
    }
    if (name != "verify") // The chip's compiler leaves it out, with a warning.
    {
        m_lowerer.Refuse(call.at, "the extern " + Quote(name));
    }
    return {};
}

/// Mirrors, resubmits or sends a digest. An instance that has a number does so if the type is that.
void
TofinoModel::Send(const Call& call)
{
    const std::string kind = ToLower(call.object->type->name);
    if (!m_inDeparser || (kind != "mirror" && m_half != "ingress"))
    {
        m_lowerer.Fail(call.at,
                       Concat("a ",
                              call.object->type->name,
                              " belongs in ",
                              kind == "mirror" ? "a" : "the ingress",
                              " deparser"));
    }
    Block* out = nullptr;
    if (const std::string name = kind + "_type"; call.object->arguments.count(name) != 0)
    {
        const Expr type =
            FieldExpr(m_program, FindField(m_program, Concat(m_half[0], "g_dprsr_md.", name)));
        out = &m_lowerer.Emit(StatementKind::IF, 0, {type == SizeOf(*call.object, name)}).body;
    }
    const Lowerer::Nested nested(m_lowerer, call.at, out);
    if (kind == "digest")
    {
        DataOf(call, "data");
        return Notify(call.object->name, call.Find("data"), call.at);
    }
    if (const Item* header = call.Find("hdr");
        kind == "resubmit" && header != nullptr && header->type->kind == P4Type::HEADER)
    {
        m_resubmitted.insert(header->type->name);
    }
    std::vector<Expr> args = DataOf(call, "hdr");
    uint64_t bits = 0;
    for (const Expr& arg : args)
    {
        bits += arg.type.width;
    }
    args.insert(args.end(), bits % 8 != 0 ? 1 : 0, Constant(0, 8 - bits % 8));
    if (kind == "mirror")
    {
        args.insert(args.begin(), ScalarOf(call, "session_id"));
    }
    m_lowerer.Emit(kind == "mirror" ? StatementKind::CLONE : StatementKind::RESUBMIT,
                   0,
                   std::move(args));
}

} // namespace ns3::innet::pisa::source
