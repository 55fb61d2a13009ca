// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fit-passes.h"
#include "pisa-symbols.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// What the paths that reach a point may have done to one register.
struct Access
{
    const Statement* last = nullptr; ///< an access on some path; null if there is none
    std::optional<Expr> readIndex;   ///< set if each such path has only read, and this cell
};

/// All paths that reach a point.
struct Paths
{
    bool alive = true;            ///< whether there are any
    std::vector<Access> accesses; ///< by register
    uint32_t aggregations = 0;    ///< the most on one path
};

void
Merge(Paths& paths, const Paths& other)
{
    if (!paths.alive || !other.alive)
    {
        paths = paths.alive ? paths : other;
        return;
    }
    paths.aggregations = std::max(paths.aggregations, other.aggregations);
    for (size_t reg = 0; reg < paths.accesses.size(); ++reg)
    {
        Access& mine = paths.accesses[reg];
        const Access& theirs = other.accesses[reg];
        if (mine.last == nullptr || (theirs.last != nullptr && !theirs.readIndex))
        {
            mine = theirs;
        }
        else if (theirs.last != nullptr && mine.readIndex &&
                 !SameExpr(*mine.readIndex, *theirs.readIndex))
        {
            mine.readIndex.reset();
        }
    }
}

/// Follows every path through ingress and egress, and tells a visitor of each register access.
class PathWalker
{
  public:
    /// Takes an access, with its index in terms that can be compared along the path.
    using Visitor = std::function<void(const Statement&, const Expr& index, Paths&)>;

    PathWalker(const Program& program, Visitor visit)
        : m_program(program),
          m_visit(std::move(visit)),
          m_versions(program.fields.size()),
          m_copies(program.fields.size())
    {
    }

    void Run()
    {
        Paths paths;
        paths.accesses.resize(m_program.registers.size());
        for (const Block* control : {&m_program.ingress, &m_program.egress})
        {
            m_exited.alive = false;
            Walk(*control, paths);
            Merge(paths, m_exited);
        }
    }

  private:
    /// @return @p expr with each field replaced by what it was assigned, or tagged with its version
    Expr Resolve(Expr expr) const
    {
        RewriteExpr(expr, [this](Expr& inner) {
            if (inner.op == Op::FIELD && m_copies[inner.id])
            {
                inner = Expr(*m_copies[inner.id]);
            }
            else if (inner.op == Op::FIELD)
            {
                inner.index = m_versions[inner.id];
            }
            SimplifyNode(inner);
        });
        return expr;
    }

    void NoteWrites(const Touches& touches)
    {
        for (const Touch& touch : touches)
        {
            if (touch.Writes() && touch.field != NONE)
            {
                m_versions[touch.field] = ++m_clock;
                m_copies[touch.field].reset();
            }
        }
    }

    void Step(const Statement& statement, Paths& paths)
    {
        if (RegisterOf(m_program, statement) != NONE)
        {
            m_visit(statement, Resolve(statement.args[0]), paths);
        }
        std::optional<Expr> copy;
        if (statement.kind == StatementKind::ASSIGN && statement.targets[0].op == Op::FIELD)
        {
            copy = Resolve(statement.args[0]);
        }
        NoteWrites(TouchesOf(m_program, statement));
        if (copy && CountNodes(*copy) <= MOST_INDEX_NODES && !Contains(*copy, Op::RANDOM))
        {
            m_copies[statement.targets[0].id] = copy;
        }
    }

    /// Walks one of @p choices, whichever it is.
    void Choose(const std::vector<const Block*>& choices, Paths& paths)
    {
        Paths joined{false, {}, 0};
        Touches written;
        for (const Block* choice : choices)
        {
            const Touches touches = TouchesOf(m_program, *choice);
            std::vector<std::pair<uint32_t, std::optional<Expr>>> saved;
            for (const Touch& touch : touches)
            {
                if (touch.Writes() && touch.field != NONE)
                {
                    written.push_back(touch);
                    saved.emplace_back(m_versions[touch.field], m_copies[touch.field]);
                }
            }
            Paths taken = paths;
            Walk(*choice, taken);
            Merge(joined, taken);
            for (size_t i = 0; i < saved.size(); ++i)
            {
                const Id field = written[written.size() - saved.size() + i].field;
                std::tie(m_versions[field], m_copies[field]) = saved[i];
            }
        }
        NoteWrites(written);
        paths = joined;
    }

    void Walk(const Block& block, Paths& paths)
    {
        static const Block NOTHING;
        for (size_t i = 0; i < block.size() && paths.alive; ++i)
        {
            const Statement& statement = block[i];
            std::vector<const Block*> choices;
            for (const Id action : ActionsOf(m_program, statement))
            {
                choices.push_back(&m_program.actions[action].body);
            }
            if (AppliesTable(statement) && m_program.tables[statement.id].defaultAction == NONE)
            {
                choices.push_back(&NOTHING);
            }
            if (choices.empty())
            {
                Step(statement, paths);
            }
            else
            {
                Choose(choices, paths);
            }
            if (statement.kind == StatementKind::EXIT)
            {
                Merge(m_exited, paths);
                paths.alive = false;
            }
            else if (statement.kind == StatementKind::IF || AppliesTable(statement))
            {
                choices = {&statement.body, &statement.otherwise};
                for (const Case& branch : statement.cases)
                {
                    choices.push_back(&branch.body);
                }
                Choose(choices, paths);
            }
        }
    }

    static constexpr size_t MOST_INDEX_NODES = 32; ///< of an assignment that is remembered

    const Program& m_program;                  ///< being walked
    Visitor m_visit;                           ///< told of each access
    Paths m_exited;                            ///< the paths that left this control early
    uint32_t m_clock = 0;                      ///< counts writes
    std::vector<uint32_t> m_versions;          ///< by field: when it was last written
    std::vector<std::optional<Expr>> m_copies; ///< by field: what it holds, if that is known
};

std::string
ExplainSecondAccess(const Statement& second, const Access& first, bool fused)
{
    const std::string where = ToString(first.last->source);
    const std::string place = where.empty() ? "" : " (first at " + where + ")";
    if (fused)
    {
        return "is read" + place +
               " and written in a way that one stateful ALU cannot do at once: the write must "
               "follow in the block of the read, and depend on no table or register that the read "
               "feeds";
    }
    if (first.readIndex && second.kind == StatementKind::REGISTER_WRITE)
    {
        return "is read" + place + " and then written at another index, which is two accesses";
    }
    return "is accessed twice in one pass" + place + "; a packet may access it once";
}

/// @return whether @p action adds a header field to its cell
bool
Aggregates(const Program& program, const RegisterAction& action)
{
    bool adds = false;
    const auto fromPacket = [&](const Expr& operand) {
        Touches reads;
        AddTouches(program, operand, Touch::OPERAND, reads);
        return std::any_of(reads.begin(), reads.end(), [&](const Touch& read) {
            return !program.headers[read.header].isMetadata;
        });
    };
    ForEachStatement(action.body, [&](const Statement& statement) {
        ForEachExpr(statement.args[0], [&](const Expr& expr) {
            adds = adds || (statement.kind == StatementKind::ASSIGN &&
                            (expr.op == Op::ADD || expr.op == Op::SATURATING_ADD) &&
                            Contains(expr, Op::CELL) && fromPacket(expr));
        });
    });
    return adds;
}

} // namespace

void
CheckAccesses(const Program& program, bool fused, std::vector<bool>& refused, Fit& fit)
{
    if (!fit.target.rules.oneAccess || program.registers.empty())
    {
        return;
    }
    PathWalker(program, [&](const Statement& statement, const Expr& index, Paths& paths) {
        const Id reg = RegisterOf(program, statement);
        Access& access = paths.accesses[reg];
        const bool completes = statement.kind == StatementKind::REGISTER_WRITE &&
                               access.readIndex && SameExpr(*access.readIndex, index);
        if (access.last != nullptr && !completes && !refused[reg])
        {
            refused[reg] = true;
            Refuse(fit,
                   "rules.one_access",
                   statement.source,
                   Concat("register ",
                          program.registers[reg].name,
                          " ",
                          ExplainSecondAccess(statement, access, fused)));
        }
        access = {&statement, std::nullopt};
        if (statement.kind == StatementKind::REGISTER_READ)
        {
            access.readIndex = index;
        }
    }).Run();
}

void
CheckAggregations(const Program& program, Fit& fit)
{
    const uint32_t limit = fit.target.rules.aggregations;
    if (limit == UNLIMITED)
    {
        return;
    }
    uint32_t most = 0;
    const Statement* excess = nullptr;
    PathWalker(program, [&](const Statement& statement, const Expr&, Paths& paths) {
        if (Aggregates(program, program.registerActions[statement.id]))
        {
            most = std::max(most, ++paths.aggregations);
            excess = excess == nullptr && most > limit ? &statement : excess;
        }
    }).Run();
    fit.budgets.push_back({"rules.aggregations", most, limit});
    if (excess != nullptr)
    {
        Refuse(fit,
               "rules.aggregations",
               excess->source,
               Concat("one pass aggregates ",
                      most,
                      " times, and may ",
                      limit,
                      " times; the first too many is in register ",
                      program.registers[RegisterOf(program, *excess)].name));
    }
}

} // namespace ns3::innet::pisa
