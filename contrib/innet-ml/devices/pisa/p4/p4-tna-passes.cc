// SPDX-License-Identifier: GPL-2.0-only

// What v1model lets one packet do and a Tofino does not. It takes the paths through a program to
// tell, since each statement alone can be exported.

#include "p4-layout.h"
#include "p4-paths.h"

#include "ns3/pisa-architecture.h"
#include "ns3/pisa-rewrite.h"
#include "ns3/pisa-touches.h"

#include <algorithm>

namespace ns3::innet
{

using namespace pisa;
using namespace pisa::paths;

namespace
{

class PassChecker
{
  public:
    explicit PassChecker(P4Layout& layout)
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
        // What is invalid is not sent, so the egress parser leaves it blank.
        for (Path& path : forEgress)
        {
            for (Id id = 0; id < m_program.headers.size(); ++id)
            {
                if (path.Find(ValidityBits(id)) != 1U)
                {
                    path.facts.emplace(BlankBits(id), true, 1);
                }
            }
        }
        m_inEgress = true;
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
                path.facts.emplace(BlankBits(id), true, 1);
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

    /// In v1model a key whose header is invalid is zero. On the chip it is what was there last.
    void CheckKeys(const Statement& apply, const Paths& paths)
    {
        for (const Key& key : m_program.tables[apply.id].keys)
        {
            const Id id = key.value.op == Op::FIELD ? m_program.fields[key.value.id].header : 0;
            for (size_t i = 0; i < paths.size() && !m_program.headers[id].isMetadata; ++i)
            {
                if (paths[i].Find(ValidityBits(id)) == 1U)
                {
                    continue;
                }
                const std::string name = FieldName(m_program, key.value.id);
                m_layout.zeroKeys.emplace(m_inEgress, name);
                if (paths[i].Find(ValidityBits(id)) == 0U && !paths[i].Find(BlankBits(id)))
                {
                    Refuse("the key " + name +
                               " where its header was filled but is invalid: v1model "
                               "takes zero, and the chip does not; test isValid() first",
                           apply);
                }
            }
        }
    }

    Paths FollowTable(const Statement& statement, const Paths& before)
    {
        CheckKeys(statement, before);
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
            if (touch.Writes())
            {
                path.Forget([&](const Bits& bits) {
                    return touch.field == NONE ? bits == ValidityBits(touch.header)
                                               : std::get<0>(bits) == touch.field ||
                                                     bits == BlankBits(touch.header);
                });
            }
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
            const bool stays = !filled && bits != ValidityBits(low);
            const Id owner = stays ? NONE : field == NONE ? low : m_program.fields[field].header;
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

    P4Layout& m_layout;                                           ///< takes the keys
    const Program& m_program;                                     ///< followed
    const Id m_clock = FindField(m_program, INGRESS_NANOSECONDS); ///< metadata that is not zero
    bool m_inEgress = false;                                      ///< which control is in hand
    Paths m_ended; ///< those that left the parser or the control in hand early
};

} // namespace

void
CheckPasses(P4Layout& layout)
{
    PassChecker(layout).Run();
}

} // namespace ns3::innet
