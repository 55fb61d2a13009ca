// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"

#include "ns3/innet-integer.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <map>

namespace ns3::innet::pisa
{
namespace
{

/// Checks the fields that a digest, a mirror or a resubmission takes along.
void
CheckFieldList(const Statement& statement, uint32_t number, Fit& fit)
{
    const DeparserLimits& limits = *fit.target.deparser;
    const bool mirror = statement.kind == StatementKind::CLONE;
    const bool digest = statement.kind == StatementKind::EXTERN;
    const std::string name = mirror ? "mirror" : (digest ? "digest" : "resubmit");
    const uint32_t most =
        mirror ? limits.mirrorBytes : (digest ? limits.digestBytes : limits.resubmitBytes);
    uint64_t bits = 0;
    for (size_t i = mirror ? 1 : 0; i < statement.args.size(); ++i)
    {
        const uint32_t width = statement.args[i].type.width;
        bits += digest ? DivideUp(width, 8) * 8 : width;
    }
    if (DivideUp(bits, 8) > most)
    {
        Refuse(fit,
               Concat("deparser.", name, "_bytes").c_str(),
               statement.source,
               Concat("the ", name, " takes ", DivideUp(bits, 8), " bytes along; ") +
                   Concat(fit.target.name, " takes ", most));
    }
    if (number == limits.kinds + 1)
    {
        Refuse(
            fit,
            "deparser.kinds",
            statement.source,
            Concat("a deparser of ", fit.target.name, " has ", limits.kinds, " kinds of ", name));
    }
}

/// Follows a deparser, which has no ALU and no gateway.
class DeparserChecker
{
  public:
    DeparserChecker(const Program& program, Fit& fit)
        : m_program(program),
          m_fit(fit)
    {
    }

    /// @param tested What the conditions around @p block read. @return The checksums in it.
    uint64_t Run(const Block& block, const Touches& tested)
    {
        uint64_t checksums = 0;
        for (const Statement& statement : block)
        {
            const StatementKind kind = statement.kind;
            if (kind == StatementKind::IF)
            {
                Touches more = tested;
                AddTouches(m_program, statement.args[0], Touch::MATCH, more);
                checksums += Run(statement.body, more) + Run(statement.otherwise, more);
            }
            else if (kind == StatementKind::ASSIGN && Contains(statement.args[0], Op::HASH))
            {
                CheckUpdate(statement, tested);
                ++checksums;
            }
            else if (kind == StatementKind::CLONE || kind == StatementKind::RESUBMIT ||
                     kind == StatementKind::EXTERN)
            {
                CheckCopy(statement, tested);
            }
            else if (kind != StatementKind::ASSIGN ||
                     IsOnWire(m_program, Unwrap(statement.targets[0]).id))
            {
                Fail(statement, "changes a header only by a checksum; do this in the control");
            }
        }
        return checksums;
    }

  private:
    void Fail(const Statement& statement, const std::string& problem)
    {
        Refuse(m_fit, "deparser", statement.source, "a deparser " + problem);
    }

    void CheckUpdate(const Statement& update, const Touches& tested)
    {
        const auto wide = [](const Touch& touch) {
            return touch.field != NONE && touch.high - touch.low > 1;
        };
        if (std::any_of(tested.begin(), tested.end(), wide))
        {
            Fail(update, "tests only single bits for a checksum; set a flag in the control");
        }
        ForEachExpr(update.args[0], [&](const Expr& sum) {
            if (sum.op == Op::HASH)
            {
                CheckSummands(update, sum);
            }
        });
    }

    void CheckSummands(const Statement& update, const Expr& sum)
    {
        Touches wired;
        uint32_t bits = 0;
        bool shifted = false;
        for (const Expr& input : sum.args)
        {
            bits += input.type.width;
            if (input.op == Op::FIELD && IsOnWire(m_program, input.id))
            {
                AddTouches(m_program, input, Touch::MATCH, wired);
                const uint8_t lowest = BytesOf(m_program, wired.back()).front().mask;
                shifted = shifted || (bits + __builtin_ctz(lowest)) % 8 != 0;
            }
        }
        const std::vector<VectorByte> bytes = BytesOf(m_program, wired, Touch::MATCH);
        const auto partial = [](const VectorByte& byte) { return byte.mask != 0xff; };
        if (shifted || std::any_of(bytes.begin(), bytes.end(), partial))
        {
            Fail(update, "sums only whole bytes of a header, with their bits in place");
        }
    }

    void CheckCopy(const Statement& statement, const Touches& tested)
    {
        const Id selector =
            tested.empty() ? NONE
                           : m_selectors.emplace(statement.kind, tested[0].field).first->second;
        const auto selects = [&](const Touch& touch) {
            return touch.field == selector && selector != NONE && !IsOnWire(m_program, selector);
        };
        if (tested.empty() || !std::all_of(tested.begin(), tested.end(), selects))
        {
            Fail(statement,
                 "makes a digest, mirror or resubmission only under a test of one field of "
                 "metadata, the same for all of a kind, such as digest_type");
        }
        for (size_t i = statement.kind == StatementKind::CLONE ? 1 : 0; i < statement.args.size();
             ++i)
        {
            const Expr& arg = statement.args[i];
            if (!IsWiring(arg) || (arg.op == Op::CONSTANT && arg.value != Value(0)))
            {
                Fail(statement,
                     "takes along only fields and zeros; assign " + ToString(m_program, arg) +
                         " to a field in the control");
            }
        }
        std::vector<Expr>& lists = m_lists[statement.kind];
        AddDistinct(lists, MakeExpr(Op::CONCAT, 0, statement.args));
        if (m_fit.target.deparser)
        {
            CheckFieldList(statement, static_cast<uint32_t>(lists.size()), m_fit);
        }
    }

    const Program& m_program;                           ///< being checked
    Fit& m_fit;                                         ///< takes the violations
    std::map<StatementKind, std::vector<Expr>> m_lists; ///< of fields that are taken along
    std::map<StatementKind, Id> m_selectors;            ///< the field that chooses among those
};

} // namespace

void
CheckDeparser(const Program& program, Fit& fit)
{
    const uint64_t updates =
        std::max(DeparserChecker(program, fit).Run(program.ingressDeparser, {}),
                 DeparserChecker(program, fit).Run(program.egressDeparser, {}));
    if (fit.target.parser && updates > 0)
    {
        Spend(fit, "parser.updates", updates, fit.target.parser->updates, "checksums updated");
    }
}

} // namespace ns3::innet::pisa
