// SPDX-License-Identifier: GPL-2.0-only

#include "p4-layout.h"

#include "ns3/pisa-expressions.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>
#include <map>
#include <set>

namespace ns3::innet
{

using namespace pisa;

namespace
{

constexpr size_t MOST_DOUBTFUL_HEADERS = 6; ///< of one hash; each doubles its statements

/// Finds the headers that may be invalid at each hash, and branches on them.
class HashGuard
{
  public:
    explicit HashGuard(P4Layout& layout)
        : m_layout(layout),
          m_program(layout.program)
    {
    }

    void Run()
    {
        for (Block* control : {&m_program.ingress, &m_program.egress})
        {
            Headers valid;
            Follow(*control, valid);
        }
        for (const auto& [statement, doubtful] : m_doubtful)
        {
            if (doubtful.size() > MOST_DOUBTFUL_HEADERS)
            {
                RefuseFeature(m_layout,
                              "a hash of so many headers that may be invalid; test isValid() first",
                              statement->source);
            }
            *statement = Branch(*statement, doubtful);
        }
    }

  private:
    using Headers = std::set<Id>;

    /// @return the header that the hash leaves @p input out with, or NONE
    Id HeaderOf(const Expr& input) const
    {
        const Id header = input.op == Op::FIELD ? m_program.fields[input.id].header : NONE;
        return header == NONE || m_program.headers[header].isMetadata ? NONE : header;
    }

    /// Adds the headers that are valid where @p condition has this @p outcome.
    static void Learn(const Expr& condition, bool outcome, Headers& valid)
    {
        if (condition.op == Op::IS_VALID && outcome)
        {
            valid.insert(condition.id);
        }
        else if (condition.op == Op::LOGICAL_NOT)
        {
            Learn(condition.args[0], !outcome, valid);
        }
        else if (condition.op == (outcome ? Op::LOGICAL_AND : Op::LOGICAL_OR))
        {
            Learn(condition.args[0], outcome, valid);
            Learn(condition.args[1], outcome, valid);
        }
    }

    static void Forget(const Touches& touches, Headers& valid)
    {
        for (const Touch& touch : touches)
        {
            if (touch.field == NONE && touch.Writes())
            {
                valid.erase(touch.header);
            }
        }
    }

    void FollowBranch(Block& block,
                      Headers valid,
                      const Expr* condition = nullptr,
                      bool outcome = true)
    {
        if (condition != nullptr)
        {
            Learn(*condition, outcome, valid);
        }
        Follow(block, valid);
    }

    void Follow(Block& block, Headers& valid)
    {
        for (Statement& statement : block)
        {
            Note(statement, valid);
            if (statement.kind == StatementKind::CALL)
            {
                FollowBranch(m_program.actions[statement.id].body, valid);
            }
            for (const Id action : AppliesTable(statement) ? m_program.tables[statement.id].actions
                                                           : std::vector<Id>())
            {
                FollowBranch(m_program.actions[action].body, valid);
            }
            Forget(TouchesOf(m_program, statement), valid);
            const Expr* condition =
                statement.kind == StatementKind::IF ? statement.args.data() : nullptr;
            FollowBranch(statement.body, valid, condition, true);
            FollowBranch(statement.otherwise, valid, condition, false);
            for (Case& branch : statement.cases)
            {
                FollowBranch(branch.body, valid);
            }
            Forget(TouchesOf(m_program, statement.body), valid);
            Forget(TouchesOf(m_program, statement.otherwise), valid);
            for (const Case& branch : statement.cases)
            {
                Forget(TouchesOf(m_program, branch.body), valid);
            }
        }
    }

    void Note(Statement& statement, const Headers& valid)
    {
        if (statement.kind != StatementKind::ASSIGN || statement.args[0].op != Op::HASH)
        {
            return;
        }
        for (const Expr& input : statement.args[0].args)
        {
            if (const Id header = HeaderOf(input); header != NONE && valid.count(header) == 0)
            {
                m_doubtful[&statement].insert(header);
            }
        }
    }

    Statement Branch(Statement hash, Headers doubtful) const
    {
        Expr& value = hash.args[0];
        if (value.args.empty())
        {
            const bool isSum = value.id == static_cast<Id>(HashAlgorithm::CSUM16);
            value =
                MakeConstant(isSum ? Value::Ones(std::min(value.type.width, 16U)) : 0, value.type);
        }
        if (doubtful.empty())
        {
            return hash;
        }
        const Id header = doubtful.extract(doubtful.begin()).value();
        const Statement with = Branch(hash, doubtful);
        const auto isItsOwn = [&](const Expr& input) { return HeaderOf(input) == header; };
        value.args.erase(std::remove_if(value.args.begin(), value.args.end(), isItsOwn),
                         value.args.end());
        return MakeIf(MakeExpr(Op::IS_VALID, 1, {}, header),
                      {with},
                      {Branch(hash, doubtful)},
                      hash.source);
    }

    P4Layout& m_layout;                       ///< for refusals
    Program& m_program;                       ///< being rewritten
    std::map<Statement*, Headers> m_doubtful; ///< by hash
};

} // namespace

void
GuardHashes(P4Layout& layout)
{
    HashGuard(layout).Run();
}

} // namespace ns3::innet
