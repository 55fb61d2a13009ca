// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-bmv2-importer.h"
#include "pisa-exact-arithmetic.h"
#include "pisa-flow-graph.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{

using Kind = StatementKind;

namespace
{

/// P4-14's arithmetic: its last two arguments are the operands, and its first the target.
const std::map<std::string, Op> ARITHMETIC = {{"add", Op::ADD},
                                              {"add_to_field", Op::ADD},
                                              {"subtract", Op::SUBTRACT},
                                              {"subtract_from_field", Op::SUBTRACT},
                                              {"bit_and", Op::BIT_AND},
                                              {"bit_or", Op::BIT_OR},
                                              {"bit_xor", Op::BIT_XOR},
                                              {"shift_left", Op::SHIFT_LEFT},
                                              {"shift_right", Op::SHIFT_RIGHT}};

} // namespace

void
Bmv2Importer::ReadActions()
{
    for (const Document& json : m_json.GetItems("actions"))
    {
        const std::vector<Document>& primitives = json.GetItems("primitives");
        m_source = {};
        Action action{json.At("name").AsText(),
                      {},
                      {},
                      SourceOf(primitives.empty() ? json : primitives[0])};
        for (const Document& parameter : json.GetItems("runtime_data"))
        {
            const uint32_t width = parameter.At("bitwidth").AsInteger(1, MAX_WIDTH);
            action.parameters.push_back({parameter.At("name").AsText(), width});
        }
        m_action = &action;
        action.body = ReadPrimitives(json);
        m_action = nullptr;
        m_actions[json.At("id").ToText()] = m_program.actions.size();
        m_program.actions.push_back(std::move(action));
    }
}

Block
Bmv2Importer::ReadPrimitives(const Document& action)
{
    const std::vector<Document>& primitives = action.GetItems("primitives");
    std::vector<std::vector<Id>> successors;
    for (const Document& primitive : primitives)
    {
        const std::string& op = primitive.At("op").AsText();
        std::vector<Id> next = {static_cast<Id>(successors.size() + 1)};
        if (op == "_jump" || op == "_jump_if_zero")
        {
            const Expr to = ReadOperand(primitive.At("parameters").At(op == "_jump" ? 0 : 1));
            if (to.op != Op::CONSTANT || to.value.Word() < next[0])
            {
                Refuse(primitive, "a loop in an action");
            }
            next.resize(op == "_jump" ? 0 : 1);
            next.push_back(std::min<uint64_t>(to.value.Word(), primitives.size()));
        }
        successors.push_back(std::move(next));
    }
    const auto write = [&](Id node, const FlowGraph::BranchMaker& branch, Block& out) {
        const Document& primitive = primitives[node];
        m_source = SourceOf(primitive);
        if (successors[node].size() == 2)
        {
            Statement choice =
                Make(Kind::IF, 0, {NonZero(ReadOperand(primitive.At("parameters").At(0)))});
            choice.body = branch(successors[node][0]);
            choice.otherwise = branch(successors[node][1]);
            out.push_back(std::move(choice));
        }
        else if (primitive.At("op").AsText() != "_jump")
        {
            ReadPrimitive(primitive, out);
        }
    };
    return FlowGraph(successors, action.Where()).Structure(0, write);
}

void
Bmv2Importer::ReadPrimitive(const Document& primitive, Block& out)
{
    const std::string& op = primitive.At("op").AsText();
    const Document& args = primitive.At("parameters");
    if (op == "assign" || op == "assign_VL" || op == "modify_field" || op == "set")
    {
        AssignTo(args.At(0), ReadOperand(args.At(1)), out);
    }
    else if (const auto found = ARITHMETIC.find(op); found != ARITHMETIC.end())
    {
        const size_t first = EndsWith(op, "_field") ? 0 : 1;
        const Expr left = ReadOperand(args.At(first));
        AssignTo(args.At(0),
                 ExactBinary(found->second, left, ReadOperand(args.At(first + 1))),
                 out);
    }
    else if (op == "modify_field_with_hash_based_offset")
    {
        AssignTo(args.At(0), ReadHash(args), out);
    }
    else if (op == "modify_field_rng_uniform")
    {
        const Expr low = AsCount(ReadOperand(args.At(1)));
        const Expr high = AsCount(ReadOperand(args.At(2)));
        const uint32_t width = std::max(low.type.width, high.type.width);
        if (width > 32)
        {
            Refuse(primitive, "random() of more than 32 bits");
        }
        AssignTo(args.At(0), Random(width, low, high), out);
    }
    else if (op == "log_msg")
    {
        std::vector<Expr> values;
        for (const Document& value : args.At(1).GetItems("value"))
        {
            values.push_back(ReadOperand(value));
        }
        Notify(Concat("log_msg_", m_program.externs.size()), values, out);
    }
    else if (op != "no_op" && !ReadHeaderPrimitive(op, args, out) &&
             !ReadStatefulPrimitive(op, args, out) && !ReadPacketPrimitive(op, args, out))
    {
        Refuse(primitive, "the extern or primitive " + Quote(op));
    }
}

bool
Bmv2Importer::ReadHeaderPrimitive(const std::string& op, const Document& args, Block& out)
{
    const auto stack = [&](size_t i) { return Lookup(m_stacks, args.At(i).At("value"), "stack"); };
    const bool ofUnions = op == "assign_union";
    if (op == "add_header" || op == "remove_header")
    {
        const Kind kind = op == "add_header" ? Kind::SET_VALID : Kind::SET_INVALID;
        ForCandidates(
            HeadersOf(args.At(0)),
            [&](Id header) { return Block{Make(kind, header)}; },
            out);
    }
    else if (op == "assign_header" || op == "copy_header" || ofUnions)
    {
        const Candidates sources = ofUnions ? UnionsOf(args.At(1)) : HeadersOf(args.At(1));
        const auto copyTo = [&](Id to) {
            Block copies;
            ForCandidates(
                sources,
                [&](Id from) { return Copy(to, from, ofUnions); },
                copies);
            return copies;
        };
        ForCandidates(ofUnions ? UnionsOf(args.At(0)) : HeadersOf(args.At(0)), copyTo, out);
    }
    else if (op == "assign_header_stack" || op == "assign_union_stack")
    {
        CopyStack(stack(0), stack(1), out);
    }
    else if (op == "push" || op == "pop")
    {
        out.push_back(Make(op == "push" ? Kind::PUSH_FRONT : Kind::POP_FRONT, stack(0)));
        out.back().index =
            std::min<uint64_t>(ReadNumber(args.At(1).At("value")).value.Word(), NONE);
    }
    else
    {
        return false;
    }
    return true;
}

bool
Bmv2Importer::ReadStatefulPrimitive(const std::string& op, const Document& args, Block& out)
{
    const auto access = [&](Kind kind, const Names& names, size_t at) {
        const Id id = Lookup(names, args.At(at).At("value"), "array");
        return Make(kind, id, {AsCount(ReadOperand(args.At(at + 1)))});
    };
    if (op == "register_read")
    {
        Statement read = access(Kind::REGISTER_READ, m_registers, 1);
        const Type type = m_program.registers[read.id].type;
        ReadInto(args.At(0), std::move(read), type, out);
    }
    else if (op == "register_write")
    {
        out.push_back(access(Kind::REGISTER_WRITE, m_registers, 0));
        out.back().args.push_back(
            Narrow(ReadOperand(args.At(2)), m_program.registers[out.back().id].type));
    }
    else if (op == "count")
    {
        out.push_back(access(Kind::COUNT, m_counters, 0));
    }
    else if (op == "execute_meter")
    {
        ReadInto(args.At(2), access(Kind::METER, m_meters, 0), {}, out);
    }
    else
    {
        return false;
    }
    return true;
}

bool
Bmv2Importer::ReadPacketPrimitive(const std::string& op, const Document& args, Block& out)
{
    if (op == "drop" || op == "mark_to_drop" || op == "exit")
    {
        out.push_back(Make(op == "exit" ? Kind::EXIT : Kind::DROP));
    }
    else if (op == "clone_ingress_pkt_to_egress" || op == "clone_egress_pkt_to_egress")
    {
        std::vector<Expr> values = KeptFields(args, 1);
        // simple_switch keeps 15 bits of a session's number.
        const Expr session = ReadOperand(args.At(0));
        values.insert(values.begin(), Narrow(session, std::min(session.type.width, 15U)));
        out.push_back(Make(Kind::CLONE, 0, std::move(values)));
    }
    else if (op == "resubmit" || op == "recirculate")
    {
        out.push_back(
            Make(op == "resubmit" ? Kind::RESUBMIT : Kind::RECIRCULATE, 0, KeptFields(args, 0)));
    }
    else if (op == "truncate")
    {
        out.push_back(Make(Kind::TRUNCATE, 0, {AsCount(ReadOperand(args.At(0)))}));
    }
    else if (op == "generate_digest")
    {
        const Document& list =
            FindIn("learn_lists", "id", ReadNumber(args.At(1).At("value")).value.Word());
        std::vector<Expr> values;
        for (const Document& element : list.GetItems("elements"))
        {
            values.push_back(ReadOperand(element));
        }
        Notify(list.At("name").AsText(), values, out);
    }
    else
    {
        return false;
    }
    return true;
}

void
Bmv2Importer::CopyStack(Id to, Id from, Block& out) const
{
    const HeaderStack& target = m_program.stacks[to];
    const HeaderStack& source = m_program.stacks[from];
    if (target.ofUnions != source.ofUnions || target.elements.size() != source.elements.size())
    {
        Refuse(m_json,
               Concat("copying ", Quote(source.name), " to the unlike ", Quote(target.name)));
    }
    const uint32_t size = target.elements.size();
    if (m_inParser && to != from)
    {
        // The parser's place in the stack is copied too: empty it, then push as many as there are.
        const auto shift = [&](Kind kind, uint32_t count) {
            Statement statement = Make(kind, to);
            statement.index = count;
            return statement;
        };
        Candidates counts;
        for (uint32_t count = 1; count <= size; ++count)
        {
            counts.push_back({count, Expr{Op::NEXT_INDEX, 32, from, 0, {}, {}} == count});
        }
        out.push_back(shift(Kind::POP_FRONT, size));
        ForCandidates(
            counts,
            [&](Id count) { return Block{shift(Kind::PUSH_FRONT, count)}; },
            out);
    }
    for (uint32_t i = 0; i < size; ++i)
    {
        const Block copies = Copy(target.elements[i], source.elements[i], target.ofUnions);
        out.insert(out.end(), copies.begin(), copies.end());
    }
}

Block
Bmv2Importer::Copy(Id to, Id from, bool ofUnions) const
{
    const std::vector<Id> targets = ofUnions ? m_program.unions[to].members : std::vector{to};
    const std::vector<Id> sources = ofUnions ? m_program.unions[from].members : std::vector{from};
    Block copies;
    for (size_t i = 0; i < targets.size(); ++i)
    {
        copies.push_back(Make(Kind::COPY_HEADER, targets[i]));
        copies.back().index = i < sources.size() ? sources[i] : NONE;
    }
    return copies;
}

void
Bmv2Importer::AssignTo(const Document& target, const Expr& value, Block& out)
{
    const auto assign = [&](Id field) {
        Block block = {Make(Kind::ASSIGN, 0, {Narrow(value, m_program.fields[field].type)})};
        block[0].targets = {FieldExpr(m_program, field)};
        if (field >= STANDARD_FIELD_COUNT)
        {
            RestoreWiring(block[0].targets[0], block[0].args[0]);
        }
        return block;
    };
    ForCandidates(FieldsOf(target), assign, out);
}

/// Appends @p statement with @p target as its result, which is of @p type if that has a width.
void
Bmv2Importer::ReadInto(const Document& target, Statement statement, const Type& type, Block& out)
{
    const Candidates fields = FieldsOf(target);
    const bool direct = fields.size() == 1 && !fields[0].condition &&
                        (type.width == 0 || SameType(m_program.fields[fields[0].id].type, type));
    statement.targets = {direct ? FieldExpr(m_program, fields[0].id)
                                : NewTemporary(type.width == 0 ? 2 : type)};
    out.push_back(statement);
    if (!direct)
    {
        // BMv2 extends a cell with zeros, whatever its sign.
        AssignTo(target, Cast(statement.targets[0], statement.targets[0].type.width), out);
    }
}

Expr
Bmv2Importer::NewTemporary(const Type& type)
{
    const Id field = m_program.fields.size();
    const std::string name = Concat("imported_", field);
    m_program.fields.push_back({"value", type, static_cast<Id>(m_program.headers.size())});
    m_program.headers.push_back({name, name + "_t", {field}, true});
    return FieldExpr(m_program, field);
}

/// Appends a call of the digest called @p name; a wide value goes in pieces, the highest first.
void
Bmv2Importer::Notify(const std::string& name, const std::vector<Expr>& values, Block& out)
{
    Extern digest{name, {}, {}, true};
    std::vector<Expr> args;
    for (const Expr& value : values)
    {
        for (uint32_t end = value.type.width; end > 0; end -= std::min(end, 64U))
        {
            args.push_back(
                value.type.width <= 64 ? value : Slice(value, end - 1, end - std::min(end, 64U)));
            digest.inputs.push_back({Concat("value", digest.inputs.size()), args.back().type});
        }
    }
    const Id id = std::min<size_t>(FindByName(m_program.externs, name), m_program.externs.size());
    if (id == m_program.externs.size())
    {
        m_program.externs.push_back(std::move(digest));
    }
    out.push_back(Make(Kind::EXTERN, id, std::move(args)));
}

/// @return base + hash % max, from the arguments of v1model's hash()
Expr
Bmv2Importer::ReadHash(const Document& args)
{
    const Document& calculation = FindIn("calculations", "name", args.At(2).At("value"));
    const HashAlgorithm algorithm = ReadAlgorithm(calculation.At("algo"));
    const uint32_t width = algorithm == HashAlgorithm::IDENTITY ? 64
                           : algorithm == HashAlgorithm::CRC32  ? 32
                                                                : 16;
    Expr hash = HashOf(algorithm, width, ReadHashInputs(calculation.At("input")));
    const Expr most = ReadOperand(args.At(3));
    const uint32_t bits = std::max(most.value.BitLength(), 1U) - 1;
    if (most.op == Op::CONSTANT && (bits >= width || most.value.Slice(0, bits) == 0))
    {
        hash = bits == 0 ? Constant(0, 1) : Narrow(hash, std::min(bits, width));
    }
    else
    {
        hash = ExactBinary(Op::MODULO, hash, AsCount(most));
    }
    const Expr base = ReadOperand(args.At(1));
    return base.op == Op::CONSTANT && base.value == 0 ? hash : ExactBinary(Op::ADD, hash, base);
}

/// @return the fields of the field list that argument @p position names, if there is one
std::vector<Expr>
Bmv2Importer::KeptFields(const Document& args, size_t position)
{
    std::vector<Expr> fields;
    const uint64_t id = position < args.GetItems().size()
                            ? ReadNumber(args.At(position).At("value")).value.Word()
                            : 0;
    if (id == 0)
    {
        return fields;
    }
    for (const Document& element : FindIn("field_lists", "id", id).GetItems("elements"))
    {
        if (Expr field = ReadOperand(element); field.op == Op::FIELD)
        {
            fields.push_back(std::move(field));
        }
    }
    return fields;
}

void
Bmv2Importer::ForCandidates(const Candidates& candidates,
                            const std::function<Block(Id)>& write,
                            Block& out) const
{
    // One chain of else-ifs, since what is written for one candidate may change the index.
    Block* tail = &out;
    for (const Candidate& candidate : candidates)
    {
        Block statements = write(candidate.id);
        if (!candidate.condition)
        {
            std::move(statements.begin(), statements.end(), std::back_inserter(*tail));
            continue;
        }
        tail->push_back(Make(Kind::IF, 0, {*candidate.condition}));
        tail->back().body = std::move(statements);
        tail = &tail->back().otherwise;
    }
}

} // namespace ns3::innet::pisa
