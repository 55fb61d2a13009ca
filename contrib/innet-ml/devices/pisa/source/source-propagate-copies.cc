// SPDX-License-Identifier: GPL-2.0-only

#include "source-passes.h"

#include "ns3/pisa-architecture.h"
#include "ns3/source-fold.h"

#include <map>

namespace ns3::innet::pisa::source
{
namespace
{

/**
 * Follows every path, into actions and register actions too. A read is replaced if the variable
 * holds the same there on each of the paths that come to it.
 */
class CopyPropagator
{
  public:
    CopyPropagator(Program& program, const std::set<Id>& locals)
        : m_program(program),
          m_isVariable(FindVariables(program, locals))
    {
        for (const Meter& meter : program.meters)
        {
            m_volatile.insert(meter.result);
        }
        for (Id id = 0; id < program.fields.size() &&
                        program.fields[id].header < CountIntrinsicHeaders(program.architecture);
             ++id)
        {
            m_volatile.insert(ValidityOf(program, id));
        }
    }

    void Run()
    {
        for (ParserState& state : m_program.parser)
        {
            Copies copies;
            Walk(state.body, copies);
            NoteAll(state.keys, copies, STORED);
        }
        for (Block* block : {&m_program.ingress,
                             &m_program.egress,
                             &m_program.ingressDeparser,
                             &m_program.egressDeparser})
        {
            Copies copies;
            Walk(*block, copies);
        }
        if (m_work <= MAX_WORK)
        {
            EditExpressions(m_program, [this](Expr& expr, bool) { Replace(expr); });
        }
    }

  private:
    using Copies = std::map<Id, Expr>; ///< What variables hold.

    /// What may stand for a variable in some place.
    enum Allowed : uint8_t
    {
        ANYTHING,
        NO_PARAMETER, ///< in a register action
        STORED,       ///< in a key: no constant either
        METADATA      ///< where BMv2 treats the field of an invalid header apart
    };

    static constexpr uint64_t MAX_WORK = 20'000'000; ///< beyond it, a program is left as it is
    static constexpr size_t MAX_COPIES = 512;

    static const Expr& LeafOf(const Expr& plain)
    {
        return plain.args.empty() ? plain : LeafOf(plain.args[0]);
    }

    bool IsOnWire(const Expr& leaf) const
    {
        return leaf.op == Op::IS_VALID ||
               (leaf.op == Op::FIELD &&
                !m_program.headers[m_program.fields[leaf.id].header].isMetadata);
    }

    void NoteAll(const std::vector<Expr>& list, const Copies& copies, Allowed allowed)
    {
        for (const Expr& expr : list)
        {
            Note(expr, copies, allowed);
        }
    }

    void Note(const Expr& expr, const Copies& copies, Allowed allowed)
    {
        ++m_work;
        NoteAll(expr.args,
                copies,
                expr.op == Op::HASH && !IsTofino(m_program) ? METADATA : allowed);
        if (expr.op != Op::FIELD || !m_isVariable[expr.id])
        {
            return;
        }
        const auto copy = copies.find(expr.id);
        const Expr* leaf = copy == copies.end() ? nullptr : &LeafOf(copy->second);
        const bool good =
            leaf != nullptr && (allowed == ANYTHING || leaf->op != Op::PARAMETER) &&
            (allowed < STORED || leaf->op != Op::CONSTANT) &&
            (allowed < METADATA || (!IsOnWire(*leaf) && copy->second.op == Op::FIELD));
        const auto [site, isNew] =
            m_sites.emplace(&expr, good ? std::optional(copy->second) : std::nullopt);
        if (!isNew && site->second && (!good || !SameExpr(*site->second, copy->second)))
        {
            site->second.reset();
        }
    }

    template <typename Predicate>
    void Forget(Copies& copies, Predicate isStale)
    {
        m_work += copies.size();
        for (auto each = copies.begin(); each != copies.end();)
        {
            each =
                isStale(each->first, LeafOf(each->second)) ? copies.erase(each) : std::next(each);
        }
    }

    /// Keeps in @p copies only what is in @p other too.
    void Meet(Copies& copies, const Copies& other)
    {
        Forget(copies, [&](Id id, const Expr&) {
            return other.count(id) == 0 || !SameExpr(other.at(id), copies.at(id));
        });
    }

    /// @return @p plain with what is known of its variable
    static Expr Resolve(Expr plain, const Copies& copies)
    {
        if (plain.args.empty())
        {
            return plain.op == Op::FIELD && copies.count(plain.id) != 0 ? copies.at(plain.id)
                                                                        : plain;
        }
        plain.args[0] = Resolve(std::move(plain.args[0]), copies);
        return Simplify(std::move(plain));
    }

    void Walk(const Block& block, Copies& copies)
    {
        using Kind = StatementKind;
        for (size_t i = 0; i < block.size() && ++m_work <= MAX_WORK; ++i)
        {
            const Statement& s = block[i];
            const bool keeps = s.kind >= Kind::CLONE && s.kind <= Kind::RECIRCULATE;
            NoteAll(s.args, keeps ? Copies() : copies, ANYTHING);
            if (s.kind == Kind::EXECUTE)
            {
                ForEachStatement(m_program.registerActions[s.id].body, [&](const Statement& inner) {
                    NoteAll(inner.args, copies, NO_PARAMETER);
                });
            }
            else if (s.kind == Kind::CALL)
            {
                WalkActions({s.id}, copies);
            }
            else if (s.kind == Kind::IF || s.kind == Kind::APPLY || s.kind == Kind::SWITCH)
            {
                WalkBranches(s, copies);
            }
            Write(s, copies);
        }
    }

    void WalkActions(const std::vector<Id>& actions, Copies& copies)
    {
        const Copies before = copies;
        for (const Id id : actions)
        {
            Copies after = before;
            m_inAction = true;
            Walk(m_program.actions[id].body, after);
            m_inAction = false;
            Meet(copies, after);
            m_work += 4 * before.size();
        }
    }

    void WalkBranches(const Statement& s, Copies& copies)
    {
        if (s.kind != StatementKind::IF)
        {
            for (const Key& key : m_program.tables[s.id].keys)
            {
                Note(key.value, copies, IsTofino(m_program) ? STORED : METADATA);
            }
            WalkActions(m_program.tables[s.id].actions, copies);
        }
        const Copies before = copies;
        Walk(s.otherwise, copies);
        for (size_t i = 0; i <= s.cases.size(); ++i)
        {
            Copies after = before;
            Walk(i < s.cases.size() ? s.cases[i].body : s.body, after);
            Meet(copies, after);
            m_work += 4 * before.size();
        }
    }

    /// Outside actions, a Tofino's compiler keeps a widened value in its variable.
    bool StaysWidened(const Expr& plain) const
    {
        return IsTofino(m_program) && !m_inAction && plain.op == Op::CAST &&
               plain.args[0].type.width < plain.type.width;
    }

    void Write(const Statement& s, Copies& copies)
    {
        using Kind = StatementKind;
        const bool isCopy = s.kind == Kind::ASSIGN && s.targets[0].op == Op::FIELD &&
                            m_isVariable[s.targets[0].id] && IsPlain(s.args[0]) &&
                            !StaysWidened(s.args[0]);
        const Expr value = isCopy ? Resolve(s.args[0], copies) : Expr();
        for (const Expr& target : s.targets)
        {
            const Id field = LeafOf(target).id;
            Forget(copies, [&](Id id, const Expr& leaf) {
                return id == field || (leaf.op == Op::FIELD && leaf.id == field);
            });
        }
        if (s.kind >= Kind::DROP && (s.kind <= Kind::POP_FRONT || s.kind >= Kind::EXTRACT))
        {
            Forget(copies, [&](Id, const Expr& leaf) {
                return s.kind == Kind::DROP ? leaf.op == Op::FIELD && leaf.id < STANDARD_FIELD_COUNT
                                            : IsOnWire(leaf);
            });
        }
        const Expr& leaf = LeafOf(value);
        const bool isSteady = leaf.op != Op::FIELD || (isCopy && leaf.id != s.targets[0].id &&
                                                       m_volatile.count(leaf.id) == 0 &&
                                                       !m_program.fields[leaf.id].isVarbit);
        if (isCopy && isSteady && IsPlain(value) && copies.size() < MAX_COPIES)
        {
            copies[s.targets[0].id] = value;
        }
    }

    /// @return whether anything in @p expr has changed
    bool Replace(Expr& expr)
    {
        if (const auto site = m_sites.find(&expr); site != m_sites.end() && site->second)
        {
            expr = *site->second;
            m_sites.erase(site);
            return true;
        }
        m_sites.erase(&expr);
        bool changed = false;
        for (Expr& arg : expr.args)
        {
            changed = Replace(arg) || changed;
        }
        if (changed)
        {
            expr = Simplify(std::move(expr));
        }
        return changed;
    }

    Program& m_program;
    std::vector<bool> m_isVariable;
    std::set<Id> m_volatile; ///< fields that change with no statement that names them
    std::map<const Expr*, std::optional<Expr>> m_sites; ///< the reads, and what each may become
    uint64_t m_work = 0;
    bool m_inAction = false;
};

} // namespace

void
PropagateCopies(Program& program, const std::set<Id>& locals)
{
    CopyPropagator(program, locals).Run();
}

} // namespace ns3::innet::pisa::source
