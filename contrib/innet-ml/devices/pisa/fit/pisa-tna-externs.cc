// SPDX-License-Identifier: GPL-2.0-only

// v1model's hashes, digests, counters, meters and verified checksums as TNA has them.

#include "pisa-tna-passes.h"

#include "ns3/innet-text.h"
#include "ns3/pisa-architecture.h"
#include "ns3/pisa-expressions.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

constexpr size_t MOST_DIGEST_TYPES = 7; ///< three bits, of which 0 is left alone

Id
AddHashUnit(TnaMapping& mapping, HashAlgorithm algorithm)
{
    std::vector<HashUnit>& units = mapping.program.hashes;
    const std::string name = UnusedName(units, "hasher");
    static const std::map<HashAlgorithm, const char*> STANDARD = {
        {HashAlgorithm::IDENTITY, "IDENTITY"},
        {HashAlgorithm::CRC16, "CRC16"},
        {HashAlgorithm::CRC32, "CRC32"},
        {HashAlgorithm::XOR16, "XOR16"}};
    const auto standard = STANDARD.find(algorithm);
    if (algorithm == HashAlgorithm::CSUM16)
    {
        mapping.Lack("csum16 as a hash");
    }
    units.push_back(standard == STANDARD.end() ? HashUnit{name, HashKind::CRC, 16, 0x1021, 0xffff}
                                               : *StandardHash(standard->second, name));
    return units.size() - 1;
}

/// @return of @p inputs laid end to end, the @p count bits that come after the first @p skip
std::vector<Expr>
CutInputs(const std::vector<Expr>& inputs, uint32_t skip, uint32_t count)
{
    std::vector<Expr> cut;
    uint32_t start = 0;
    for (const Expr& input : inputs)
    {
        const uint32_t end = start + input.type.width;
        const uint32_t from = std::max(start, skip);
        const uint32_t to = std::min(end, skip + count);
        if (from < to)
        {
            cut.push_back(to - from == input.type.width ? input
                          : input.op == Op::CONSTANT
                              ? MakeConstant(input.value.Slice(end - to, to - from), to - from)
                              : Slice(input, end - from - 1, end - to));
        }
        start = end;
    }
    return cut;
}

/**
 * v1model pads the input behind, takes the first 64 bits for an identity, and fills a wider result
 * with zeros. The chip pads in front, takes the last bits, and repeats a CRC.
 */
void
MapHash(TnaMapping& mapping, Expr& hash)
{
    const auto algorithm = static_cast<HashAlgorithm>(hash.id);
    const Type wanted = hash.type;
    uint32_t bits = 0;
    for (const Expr& input : hash.args)
    {
        bits += input.type.width;
    }
    const uint32_t word = algorithm == HashAlgorithm::XOR16 ? 16 : 8;
    if (bits % word != 0)
    {
        hash.args.push_back(MakeConstant(0, word - bits % word));
        bits += hash.args.back().type.width;
    }
    const uint32_t natural = algorithm == HashAlgorithm::IDENTITY ? std::min(bits, 64U)
                             : algorithm == HashAlgorithm::CRC32  ? 32
                                                                  : 16;
    hash.type = std::clamp(natural, 1U, wanted.width);
    if (algorithm == HashAlgorithm::IDENTITY && bits != 0)
    {
        hash.args = CutInputs(hash.args, natural - hash.type.width, hash.type.width);
    }
    hash.id = static_cast<Id>(HashAlgorithm::UNIT);
    hash.index = AddHashUnit(mapping, algorithm);
    if (!SameType(hash.type, wanted))
    {
        hash = MakeExpr(Op::CAST, wanted, {hash});
    }
}

void
CheckRandom(TnaMapping& mapping, const Expr& random)
{
    const uint32_t bits = random.args[1].value.BitLength();
    if (random.args[0].op != Op::CONSTANT || random.args[1].op != Op::CONSTANT || bits == 0 ||
        random.args[0].value != Value(0) || random.args[1].value != Value::Ones(bits))
    {
        mapping.Lack("a random number but from 0 to a power of two less one");
    }
}

/// The deparser sends a digest, so what may differ by then is copied at the call.
class DigestMapper
{
  public:
    explicit DigestMapper(TnaMapping& mapping)
        : m_mapping(mapping),
          m_program(mapping.program)
    {
    }

    void Run()
    {
        ForEachReachable(m_program, m_program.ingress, [this](const Statement& s) { Note(s); });
        for (auto& [function, digest] : m_digests)
        {
            Send(function, digest);
        }
        m_mapping.Expand(false, [this](Statement& statement, Block& out) {
            if (!IsDigest(statement))
            {
                return out.push_back(std::move(statement));
            }
            const Digest& digest = m_digests.at(statement.id);
            for (const size_t i : digest.held)
            {
                out.push_back(MakeAssign(digest.args[i], statement.args[i], statement.source));
            }
            out.push_back(
                MakeAssign(GetTypeField(), MakeConstant(digest.type, 3), statement.source));
        });
        const Expansion refuse = [this](Statement& statement, Block& out) {
            if (statement.kind == StatementKind::EXTERN)
            {
                m_mapping.Lack("extern " + m_program.externs[statement.id].name +
                                   ", only a digest in ingress",
                               statement.source);
            }
            if (!IsDigest(statement))
            {
                out.push_back(std::move(statement));
            }
        };
        ExpandControls(m_program, refuse);
        for (ParserState& state : m_program.parser)
        {
            ExpandStatements(state.body, refuse);
        }
    }

  private:
    struct Digest
    {
        std::vector<Expr> args; ///< what the deparser sends
        std::set<size_t> held;  ///< which of them are copies
        size_t type = 0;        ///< from 1
    };

    bool IsDigest(const Statement& statement) const
    {
        return statement.kind == StatementKind::EXTERN && m_program.externs[statement.id].isDigest;
    }

    Expr GetTypeField() const
    {
        return m_mapping.Intrinsic("ig_dprsr_md.digest_type");
    }

    void Note(const Statement& statement)
    {
        if (IsDigest(statement))
        {
            Digest& digest =
                m_digests.try_emplace(statement.id, Digest{statement.args, {}}).first->second;
            for (size_t i = 0; i < statement.args.size(); ++i)
            {
                const Expr& arg = statement.args[i];
                if (arg.op != Op::FIELD || m_mapping.IsIntrinsic(arg.id) ||
                    !SameExpr(arg, digest.args[i]))
                {
                    digest.held.insert(i);
                }
            }
        }
        const Touches touches = m_digests.empty() ? Touches() : TouchesOf(m_program, statement);
        for (auto& [function, digest] : m_digests)
        {
            for (size_t i = 0; i < digest.args.size(); ++i)
            {
                if (IsWritten(touches, digest.args[i].id))
                {
                    digest.held.insert(i);
                }
            }
        }
    }

    void Send(Id function, Digest& digest)
    {
        const Extern& declared = m_program.externs[function];
        if (++m_types > MOST_DIGEST_TYPES)
        {
            m_mapping.Lack(Concat("more than ", MOST_DIGEST_TYPES, " digests"));
        }
        digest.type = std::min(m_types, MOST_DIGEST_TYPES);
        for (const size_t i : digest.held)
        {
            digest.args[i] =
                m_mapping.AddMetadata("digest_" + declared.inputs[i].name, digest.args[i].type);
        }
        m_program.ingressDeparser.push_back(
            MakeIf(GetTypeField() == digest.type,
                   {MakeOperation(StatementKind::EXTERN, function, digest.args)},
                   {},
                   {}));
    }

    TnaMapping& m_mapping;          ///< takes the result
    Program& m_program;             ///< its program
    std::map<Id, Digest> m_digests; ///< by extern
    size_t m_types = 0;             ///< so far
};

/// The chip's meter also runs on a miss, when it says green, and gives its colour after the action.
void
CheckDirectMeter(TnaMapping& mapping, const Meter& meter)
{
    const Program& program = mapping.program;
    const Touches all = TouchesOfWhole(program);
    bool differs = std::count_if(all.begin(), all.end(), [&](const Touch& touch) {
                       return touch.field == meter.result && touch.Writes();
                   }) > 1;
    for (const Id action : program.tables[meter.table].actions)
    {
        differs = differs || Reads(TouchesOf(program, program.actions[action].body), meter.result);
    }
    if (differs || !mapping.IsMetadata(meter.result))
    {
        mapping.Lack("the direct meter " + meter.name +
                     ", but into metadata of its own that its table's actions do not read");
    }
}

/// TNA runs a direct counter or meter where an action says so.
void
CallDirectMemories(TnaMapping& mapping)
{
    Program& program = mapping.program;
    std::map<Id, Block> calls;
    const auto call = [&](StatementKind kind, Id id, Id table) -> Statement& {
        return calls[table].emplace_back(
            MakeOperation(kind, id, {MakeExpr(Op::ENTRY, 32, {}, table)}));
    };
    for (Id id = 0; id < program.counters.size(); ++id)
    {
        if (program.counters[id].table != NONE)
        {
            call(StatementKind::COUNT, id, program.counters[id].table);
        }
    }
    for (Id id = 0; id < program.meters.size(); ++id)
    {
        Meter& meter = program.meters[id];
        meter.colours = {0, 1, 2};
        if (meter.table != NONE)
        {
            CheckDirectMeter(mapping, meter);
            call(StatementKind::METER, id, meter.table).targets = {
                FieldExpr(program, meter.result)};
        }
    }
    for (const auto& [table, block] : calls)
    {
        CopyActions(program, table);
        for (const Id action : program.tables[table].actions)
        {
            Block& body = program.actions[action].body;
            body.insert(body.begin(), block.begin(), block.end());
        }
    }
}

/// The chip sums a whole header, its checksum included, as it is extracted.
void
VerifyInParser(TnaMapping& mapping, const Checksum& checksum, const Expr& error)
{
    Program& program = mapping.program;
    const Id header = program.fields[checksum.field].header;
    const std::vector<Id>& fields = program.headers[header].fields;
    std::vector<Id> covered = {checksum.field};
    for (const Expr& input : checksum.inputs)
    {
        covered.push_back(input.op == Op::FIELD ? input.id : NONE);
    }
    Expr sum = MakeExpr(Op::HASH, 16, {}, static_cast<Id>(HashAlgorithm::CSUM16));
    for (const Id field : fields)
    {
        sum.args.push_back(FieldExpr(program, field));
    }
    bool found = false;
    for (ParserState& state : program.parser)
    {
        ExpandStatements(state.body, [&](Statement& statement, Block& out) {
            out.push_back(statement);
            if (statement.kind == StatementKind::EXTRACT && statement.id == header)
            {
                found = true;
                out.push_back(MakeAssign(error, sum != 0, statement.source));
            }
        });
    }
    if (!found ||
        !std::is_permutation(covered.begin(), covered.end(), fields.begin(), fields.end()) ||
        checksum.condition.op != Op::IS_VALID || checksum.algorithm != HashAlgorithm::CSUM16 ||
        checksum.withPayload || program.verifiedChecksums.size() > 1)
    {
        mapping.Lack("verifying " + FieldName(program, checksum.field) +
                     ", but as the one csum16, over all of its header whenever that is valid");
    }
}

} // namespace

void
AdjustByteCounts(TnaMapping& mapping, uint32_t ahead)
{
    const Program& program = mapping.program;
    const Touches touches = TouchesOf(program, program.ingress);
    const bool resizes = !mapping.ingressClones.kept.empty() ||
                         !mapping.egressClones.kept.empty() ||
                         std::any_of(touches.begin(), touches.end(), [](const Touch& touch) {
                             return touch.field == NONE && touch.Writes();
                         });
    for (const bool egress : {false, true})
    {
        mapping.Expand(egress, [&](Statement& statement, Block& out) {
            const bool meters =
                statement.kind == StatementKind::METER && program.meters[statement.id].countsBytes;
            if (meters)
            {
                statement.args.push_back(MakeConstant(0, 8)); // green so far
            }
            if (meters || statement.kind == StatementKind::COUNT)
            {
                statement.args.push_back(MakeConstant(TOFINO_FCS_BYTES + (egress ? ahead : 0), 32));
            }
            if (meters && egress && resizes)
            {
                mapping.Lack("a meter of bytes in egress, with clones or with headers that ingress "
                             "adds or removes: v1model takes the length on arrival",
                             statement.source);
            }
            out.push_back(std::move(statement));
        });
    }
}

void
MapExterns(TnaMapping& mapping)
{
    Program& program = mapping.program;
    for (const bool egress : {false, true})
    {
        mapping.ForEachRootOn(egress, [&](Expr& root) {
            RewriteExpr(root, [&](Expr& expr) {
                if (expr.op == Op::HASH && expr.id != static_cast<Id>(HashAlgorithm::UNIT))
                {
                    MapHash(mapping, expr);
                }
                else if (expr.op == Op::RANDOM)
                {
                    CheckRandom(mapping, expr);
                }
            });
        });
    }
    for (ActionProfile& profile : program.profiles)
    {
        if (!profile.inputs.empty())
        {
            // A group has one member, so any hash will do.
            profile.hash = AddHashUnit(mapping, HashAlgorithm::CRC16);
            profile.algorithm = HashAlgorithm::UNIT;
        }
    }
    DigestMapper(mapping).Run();
    CallDirectMemories(mapping);
    std::map<Id, Expr> standIns = mapping.inIngress;
    standIns.insert(mapping.inEgress.begin(), mapping.inEgress.end());
    if (const auto error = standIns.find(CHECKSUM_ERROR); error != standIns.end())
    {
        for (const Checksum& checksum : program.verifiedChecksums)
        {
            VerifyInParser(mapping, checksum, error->second);
        }
    }
    program.verifiedChecksums.clear();
}

} // namespace ns3::innet::pisa
