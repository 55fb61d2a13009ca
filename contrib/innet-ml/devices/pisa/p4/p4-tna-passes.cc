// SPDX-License-Identifier: GPL-2.0-only

// What v1model lets one packet do and a Tofino does not. It takes the paths through a program to
// tell, since each statement alone can be exported.

#include "p4-layout.h"

#include "ns3/pisa-architecture.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>
#include <tuple>

namespace ns3::innet
{

using namespace pisa;

namespace
{

/// Some bits of a field, by its id, the lowest and their number; or NONE, a header and 1: its
/// validity.
using Bits = std::tuple<Id, uint32_t, uint32_t>;

/// That some bits equal a value, or that they do not.
using Fact = std::tuple<Bits, bool, uint64_t>;

/// What holds on some paths.
struct Path
{
    std::set<Fact> facts;
    const Statement* resubmit = nullptr; ///< the last, if any
    bool cloned = false;
    bool digested = false;

    std::optional<uint64_t> Find(const Bits& bits) const
    {
        const auto fact = facts.lower_bound({bits, true, 0});
        return fact != facts.end() && std::get<0>(*fact) == bits ? std::optional(std::get<2>(*fact))
                                                                 : std::nullopt;
    }

    template <typename Predicate>
    void Forget(const Predicate& forgotten)
    {
        for (auto fact = facts.begin(); fact != facts.end();)
        {
            fact = forgotten(std::get<0>(*fact)) ? facts.erase(fact) : std::next(fact);
        }
    }
};

using Paths = std::vector<Path>;

Bits
ValidityBits(Id header)
{
    return {NONE, header, 1};
}

std::optional<Bits>
BitsOf(const Expr& expr)
{
    const Expr& whole = expr.op == Op::SLICE ? expr.args[0] : expr;
    if (expr.op == Op::IS_VALID)
    {
        return ValidityBits(expr.id);
    }
    return whole.op == Op::FIELD && expr.type.width <= 64
               ? std::optional<Bits>({whole.id, expr.index, expr.type.width})
               : std::nullopt;
}

std::optional<uint64_t>
Evaluate(const Expr& expr, const Path& path)
{
    if (expr.type.width > 64 || expr.type.isSigned)
    {
        return {};
    }
    if (expr.args.empty() || expr.op == Op::SLICE)
    {
        const std::optional<Bits> bits = BitsOf(expr);
        return expr.op == Op::CONSTANT ? expr.value.Word() : bits ? path.Find(*bits) : std::nullopt;
    }
    const std::optional<uint64_t> a = Evaluate(expr.args.front(), path);
    const std::optional<uint64_t> b = Evaluate(expr.args.back(), path);
    if (!a || !b)
    {
        return {};
    }
    const std::map<Op, uint64_t> results = {{Op::CAST, *a},
                                            {Op::ADD, *a + *b},
                                            {Op::EQUAL, *a == *b},
                                            {Op::NOT_EQUAL, *a != *b},
                                            {Op::LESS, *a < *b},
                                            {Op::LESS_EQUAL, *a <= *b},
                                            {Op::GREATER, *a > *b},
                                            {Op::GREATER_EQUAL, *a >= *b}};
    const auto result = results.find(expr.op);
    return result == results.end() ? std::nullopt
                                   : std::optional(result->second & LowMask(expr.type.width));
}

/// Paths that have the same headers and did the same are one. @return Whether @p path adds a case.
bool
AddPath(Paths& paths, const Path& path)
{
    constexpr size_t MOST_PATHS = 64;
    const auto headers = [](const Path& of) {
        return std::set(of.facts.lower_bound({ValidityBits(0), false, 0}), of.facts.end());
    };
    Path* like = nullptr;
    for (Path& known : paths)
    {
        if (std::tie(known.resubmit, known.cloned, known.digested) !=
            std::tie(path.resubmit, path.cloned, path.digested))
        {
            continue;
        }
        if (std::includes(path.facts.begin(),
                          path.facts.end(),
                          known.facts.begin(),
                          known.facts.end()))
        {
            return false;
        }
        like = paths.size() >= MOST_PATHS || headers(known) == headers(path) ? &known : like;
    }
    if (like == nullptr)
    {
        paths.push_back(path);
        return true;
    }
    for (auto fact = like->facts.begin(); fact != like->facts.end();)
    {
        fact = path.facts.count(*fact) == 0 ? like->facts.erase(fact) : std::next(fact);
    }
    return true;
}

Paths
Merge(Paths paths, const Paths& more)
{
    for (const Path& path : more)
    {
        AddPath(paths, path);
    }
    return paths;
}

/// @return those of @p paths on which @p expr can be @p value, or can differ from it
Paths
AssumeValue(const Paths& paths, const Expr& expr, bool equal, uint64_t value)
{
    const std::optional<Bits> bits = BitsOf(expr);
    if (expr.type.width == 1 && !equal)
    {
        return AssumeValue(paths, expr, true, value ^ 1);
    }
    Paths possible;
    for (Path path : paths)
    {
        const std::optional<uint64_t> known = Evaluate(expr, path);
        if (known ? (*known == value) != equal
                  : bits && path.facts.count({*bits, !equal, value}) != 0)
        {
            continue;
        }
        if (bits && !known)
        {
            path.facts.emplace(*bits, equal, value);
        }
        possible.push_back(std::move(path));
    }
    return possible;
}

Paths
Assume(const Paths& paths, const Expr& condition, bool holds)
{
    const Op op = condition.op;
    const std::vector<Expr>& args = condition.args;
    if (op == Op::LOGICAL_NOT)
    {
        return Assume(paths, args[0], !holds);
    }
    if (op == Op::LOGICAL_AND || op == Op::LOGICAL_OR)
    {
        return (op == Op::LOGICAL_AND) == holds
                   ? Assume(Assume(paths, args[0], holds), args[1], holds)
                   : Merge(Assume(paths, args[0], holds), Assume(paths, args[1], holds));
    }
    if ((op == Op::EQUAL || op == Op::NOT_EQUAL) && args[1].op == Op::CONSTANT &&
        args[1].type.width <= 64)
    {
        return AssumeValue(paths, args[0], (op == Op::EQUAL) == holds, args[1].value.Word());
    }
    return AssumeValue(paths, condition, true, holds ? 1 : 0);
}

class PassChecker
{
  public:
    explicit PassChecker(const P4Layout& layout)
        : m_layout(layout),
          m_program(layout.program)
    {
    }

    void Run()
    {
        const Paths parsed = Parse(Start({}, INSTANCE_NORMAL));
        Paths forEgress;
        for (const Path& path : FollowControl(m_program.ingress, parsed))
        {
            const Paths last = path.resubmit ? FollowSecondPass(path) : Paths{path};
            for (Path each : last)
            {
                each.Forget(
                    [](const Bits& bits) { return std::get<0>(bits) < STANDARD_FIELD_COUNT; });
                AddPath(forEgress, Path{each.facts});
                forEgress = each.cloned ? Merge(forEgress, KeepHeaders(parsed)) : forEgress;
            }
        }
        FollowControl(m_program.egress, forEgress);
    }

  private:
    static Paths KeepHeaders(Paths paths)
    {
        for (Path& path : paths)
        {
            path.Forget([](const Bits& bits) { return std::get<0>(bits) != NONE; });
        }
        return paths;
    }

    Paths FollowSecondPass(const Path& first)
    {
        if (first.cloned)
        {
            Refuse("a clone and a resubmit of one packet: the chip then makes no clone",
                   *first.resubmit);
        }
        Paths second = FollowControl(m_program.ingress, Parse(Start(first, INSTANCE_RESUBMITTED)));
        for (const Path& path : second)
        {
            if (path.resubmit)
            {
                Refuse("a second resubmit, at which the chip drops the packet; guard it with "
                       "instance_type == 0",
                       *path.resubmit);
            }
        }
        return second;
    }

    /// @return what holds when a pass starts, after the pass @p before
    Path Start(const Path& before, InstanceType type) const
    {
        std::set<Id> kept;
        for (const Expr& field : before.resubmit ? before.resubmit->args : std::vector<Expr>())
        {
            kept.insert(field.id);
        }
        kept.erase(INSTANCE_TYPE);
        Path path{before.facts};
        path.Forget([&](const Bits& bits) { return kept.count(std::get<0>(bits)) == 0; });
        for (Id id = 0; id < m_program.headers.size(); ++id)
        {
            if (!m_program.headers[id].isMetadata)
            {
                path.facts.emplace(ValidityBits(id), true, 0);
            }
        }
        for (const Touch& touch : TouchesOf(m_program, m_program.ingress))
        {
            const Id id = touch.field;
            if (id != NONE && touch.use == Touch::MATCH && touch.header != 0 &&
                kept.count(id) == 0 && m_program.headers[touch.header].isMetadata && id != m_clock)
            {
                path.facts.emplace(Bits{id, touch.low, touch.high - touch.low}, true, 0);
            }
        }
        path.facts.emplace(Bits{INSTANCE_TYPE, 0, 32}, true, type);
        return path;
    }

    Paths Parse(const Path& start)
    {
        std::vector<Paths> reaching(m_program.parser.size());
        std::set<Id> due;
        m_ended.clear();
        const auto go = [&](Id next, const Paths& paths) {
            for (const Path& path : paths)
            {
                if (AddPath(next < reaching.size() ? reaching[next] : m_ended, path) &&
                    next < reaching.size())
                {
                    due.insert(next);
                }
            }
        };
        go(0, {start});
        while (!due.empty())
        {
            const Id id = due.extract(due.begin()).value();
            const ParserState& state = m_program.parser[id];
            Paths rest = Follow(state.body, reaching[id]);
            for (const Transition& way : state.transitions)
            {
                const bool exact = way.values.size() == 1 && state.keys[0].type.width <= 64 &&
                                   way.masks[0] == Value::Ones(state.keys[0].type.width);
                go(way.next,
                   exact ? AssumeValue(rest, state.keys[0], true, way.values[0].Word()) : rest);
                rest = exact ? AssumeValue(rest, state.keys[0], false, way.values[0].Word())
                       : way.values.empty() && way.valueSet == NONE ? Paths()
                                                                    : rest;
            }
            go(ACCEPT, rest);
        }
        return std::move(m_ended);
    }

    Paths FollowControl(const Block& control, const Paths& paths)
    {
        m_ended.clear();
        const Paths through = Follow(control, paths);
        return Merge(through, m_ended);
    }

    Paths Follow(const Block& block, Paths paths)
    {
        for (size_t i = 0; i < block.size() && !paths.empty(); ++i)
        {
            paths = Follow(block[i], std::move(paths));
        }
        return paths;
    }

    Paths Follow(const Statement& statement, Paths paths)
    {
        CheckHashes(statement, paths);
        switch (statement.kind)
        {
        case StatementKind::IF: {
            const Paths taken = Follow(statement.body, Assume(paths, statement.args[0], true));
            return Merge(taken,
                         Follow(statement.otherwise, Assume(paths, statement.args[0], false)));
        }
        case StatementKind::CALL:
            return Follow(m_program.actions[statement.id].body, std::move(paths));
        case StatementKind::APPLY:
        case StatementKind::SWITCH:
            return FollowTable(statement, paths);
        case StatementKind::VERIFY:
            m_ended = Merge(m_ended, Assume(paths, statement.args[0], false));
            return Assume(paths, statement.args[0], true);
        case StatementKind::EXIT:
            m_ended = Merge(m_ended, paths);
            return {};
        default:
            for (Path& path : paths)
            {
                Step(statement, path);
            }
            return Merge({}, paths);
        }
    }

    Paths FollowTable(const Statement& statement, const Paths& before)
    {
        Paths rest = before;
        Paths after;
        for (const Id action : m_program.tables[statement.id].actions)
        {
            const Paths ran = Follow(m_program.actions[action].body, before);
            const auto chosen = std::find_if(
                statement.cases.begin(),
                statement.cases.end(),
                [&](const Case& branch) {
                    return std::count(branch.actions.begin(), branch.actions.end(), action) != 0;
                });
            if (chosen == statement.cases.end())
            {
                rest = Merge(rest, ran);
            }
            else
            {
                after = Merge(after, Follow(chosen->body, ran));
            }
        }
        after = Merge(after, Follow(statement.body, rest));
        return Merge(after, Follow(statement.otherwise, rest));
    }

    void Step(const Statement& statement, Path& path) const
    {
        const StatementKind kind = statement.kind;
        const bool digests =
            kind == StatementKind::EXTERN && m_program.externs[statement.id].isDigest;
        if (digests && path.digested)
        {
            Refuse("a second digest for one packet: the chip sends only the last", statement);
        }
        path.digested = path.digested || digests;
        path.cloned = path.cloned || kind == StatementKind::CLONE;
        path.resubmit = kind == StatementKind::RESUBMIT ? &statement : path.resubmit;

        const std::optional<uint64_t> value =
            kind == StatementKind::ASSIGN ? Evaluate(statement.args[0], path) : std::nullopt;
        for (const Touch& touch : TouchesOf(m_program, statement))
        {
            path.Forget([&](const Bits& bits) {
                return touch.Writes() && (touch.field == NONE ? bits == ValidityBits(touch.header)
                                                              : std::get<0>(bits) == touch.field);
            });
        }
        if (const auto target = value ? BitsOf(statement.targets[0]) : std::nullopt)
        {
            path.facts.emplace(*target, true, *value);
        }
        else if (kind == StatementKind::EXTRACT || kind == StatementKind::SET_VALID ||
                 kind == StatementKind::SET_INVALID)
        {
            ForgetHeader(statement.id, kind == StatementKind::EXTRACT, path);
            path.facts.emplace(ValidityBits(statement.id),
                               true,
                               kind != StatementKind::SET_INVALID);
        }
        else if (kind == StatementKind::EXTRACT_NEXT)
        {
            const HeaderStack& stack = m_program.stacks[statement.id];
            for (const Id element : stack.elements)
            {
                ForgetHeader(stack.ofUnions ? m_program.unions[element].members[0] : element,
                             true,
                             path);
            }
            if (!stack.ofUnions)
            {
                path.facts.emplace(ValidityBits(stack.elements[0]), true, 1);
            }
        }
    }

    /// Forgets the validity of @p header and of the rest of its union and, if @p filled, their
    /// fields.
    void ForgetHeader(Id header, bool filled, Path& path) const
    {
        std::vector<Id> headers = {header};
        for (const HeaderUnion& alternatives : m_program.unions)
        {
            const std::vector<Id>& members = alternatives.members;
            headers = std::count(members.begin(), members.end(), header) != 0 ? members : headers;
        }
        path.Forget([&](const Bits& bits) {
            const auto [field, low, width] = bits;
            const Id owner = field == NONE ? low : filled ? m_program.fields[field].header : NONE;
            return std::count(headers.begin(), headers.end(), owner) != 0;
        });
    }

    void CheckHashes(const Statement& statement, const Paths& paths) const
    {
        std::vector<Expr> roots = statement.args;
        for (const Key& key :
             AppliesTable(statement) ? m_program.tables[statement.id].keys : std::vector<Key>())
        {
            roots.push_back(key.value);
        }
        for (const Expr& root : roots)
        {
            ForEachExpr(root, [&](const Expr& expr) {
                for (size_t i = 0; expr.op == Op::HASH && i < expr.args.size(); ++i)
                {
                    CheckInput(expr.args[i], statement, paths);
                }
            });
        }
    }

    void CheckInput(const Expr& input, const Statement& statement, const Paths& paths) const
    {
        const Id id = input.op == Op::FIELD ? m_program.fields[input.id].header : 0;
        const Header& header = m_program.headers[id];
        const auto isValid = [id](const Path& path) { return path.Find(ValidityBits(id)) == 1U; };
        if (!header.isMetadata && !std::all_of(paths.begin(), paths.end(), isValid))
        {
            Refuse("a hash of " + FieldName(m_program, input.id) + " where " + header.name +
                       " may be invalid: v1model leaves such a field out, and the chip cannot; "
                       "test isValid() first, or copy it to metadata in the parser",
                   statement);
        }
    }

    [[noreturn]] void Refuse(const std::string& feature, const Statement& statement) const
    {
        RefuseFeature(m_layout, feature, statement.source);
    }

    const P4Layout& m_layout;                                     ///< for refusals
    const Program& m_program;                                     ///< followed
    const Id m_clock = FindField(m_program, INGRESS_NANOSECONDS); ///< metadata that is not zero
    Paths m_ended; ///< those that left the parser or the control in hand early
};

} // namespace

void
RefuseImpossiblePasses(const P4Layout& layout)
{
    PassChecker(layout).Run();
}

} // namespace ns3::innet
