// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-compiler.h"
#include "pisa-native.h"
#include "pisa-store.h"

#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet::pisa
{
namespace
{

/// One application of a table: where the words of its key come from.
struct Site
{
    /// One word of one key.
    struct Source
    {
        Offset at;      ///< in the memory
        uint32_t word;  ///< in the packed key
        uint32_t shift; ///< in that word
    };

    Offset key;                  ///< room for the packed key
    std::vector<Source> sources; ///< in order
};

/// Takes one of the jumps that follow @p instruction, by @p position.
[[gnu::always_inline]] inline const Instruction*
TakeJump(const Instruction* instruction, uint64_t position, uint8_t* memory, Machine& machine)
{
    // The processor guesses these tests. All later steps would wait for a computed address.
    if (position == 0)
    {
        asm volatile("");
        return Continue(JumpTarget(instruction + 1), memory, machine);
    }
    if (position == 1)
    {
        asm volatile("" ::: "cc");
        return Continue(JumpTarget(instruction + 2), memory, machine);
    }
    return Continue(JumpTarget(instruction + 1 + position), memory, machine);
}

/// Searches table `b`. Leaves the entry's handle at `a`, and `c` words of ActionData at `to`.
/// If @p DISPATCHES, it does the work of a Dispatch too.
template <bool DISPATCHES>
[[gnu::noinline]] const Instruction*
Lookup(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    const Instruction& i = *instruction;
    const Site& site = *static_cast<const Site*>(i.object);
    const TableStore& table = machine.tables[i.b];
    const MatchTable& entries = table.entries;
    uint64_t* key = reinterpret_cast<uint64_t*>(memory) + site.key / 8;
    uint64_t word = 0;
    for (const Site::Source& source : site.sources)
    {
        word = (source.shift != 0 ? word : 0) | Get(memory + source.at) << source.shift;
        key[source.word] = word;
    }
    const Id handle = entries.IsSimple() ? entries.LookupWord(word) : entries.Lookup(key);
    const uint64_t* data = handle == NONE ? table.onMiss.data() : entries.GetData(handle);
    uint8_t* to = memory + i.to;
    for (size_t k = i.c; k-- > 0;)
    {
        Put(to + 8 * k, data[k]);
    }
    Put<uint64_t>(memory + i.a, handle);
    return DISPATCHES ? TakeJump(instruction, data[0], memory, machine)
                      : Continue(instruction + 1, memory, machine);
}

/// Lookup<true> for one or two exact @p KEYS in one word, which mostly hit at the first try.
/// `jump` has the places of both, and `bits` the weight of the second.
template <size_t KEYS>
const Instruction*
LookupExact(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    const auto places = static_cast<uint64_t>(instruction->jump);
    const uint64_t word = Get(memory + static_cast<Offset>(places)) +
                          (KEYS == 2 ? Get(memory + (places >> 32)) * instruction->bits : 0);
    Id handle = NONE;
    const uint64_t* data = machine.tables[instruction->b].entries.GetProbe().Try(word, handle);
    if (data == nullptr)
    {
        return Lookup<true>(instruction, memory, machine);
    }
    Put<uint64_t>(memory + instruction->a, handle);
    uint8_t* to = memory + instruction->to;
    for (size_t k = (instruction->c - 1) & ~size_t{1}; k > 0; k -= 2)
    {
        std::memcpy(to + 8 * k, data + k, 16); // both have a word to spare
    }
    std::memcpy(to, data, 16);
    return TakeJump(instruction, data[0], memory, machine);
}

/// Takes one of the jumps that follow it, by the word at `a`.
const Instruction*
Dispatch(const Instruction* instruction, uint8_t* memory, Machine& machine)
{
    return TakeJump(instruction, Get(memory + instruction->a), memory, machine);
}

void
ZeroUnlessValid(const Instruction& i, uint8_t* memory)
{
    for (uint32_t k = 0; __builtin_expect(Get(memory + i.a) == 0, 0) && k < i.c; k += 8)
    {
        Put<uint64_t>(memory + i.to + k, 0);
    }
}

} // namespace

void
DescribeTables(Meanings& meanings)
{
    meanings.insert({{LookupExact<1>, {Form::LOOKUP_EXACT, 1}},
                     {LookupExact<2>, {Form::LOOKUP_EXACT, 2}},
                     {Step<ZeroUnlessValid>, {Form::ZERO_UNLESS_VALID}}});
}

void
Compiler::LowerApply(const Statement& statement)
{
    const Table& table = m_program.tables[statement.id];
    const Offset data = Allocate(8 * (m_store.tables[statement.id].nothing.size() + 1));
    const bool isDirect = !m_tracing && table.profile == NONE && !HasHitEffects(statement.id);
    const Offset handle = LowerLookup(statement.id, data, isDirect);
    if (!isDirect)
    {
        LowerHit(statement.id, handle);
        LowerIndirection(statement.id, data);
        Emit({Dispatch, 0, data});
    }

    // One label for each action, and the last for none.
    std::vector<Label> actions(table.actions.size() + 1);
    std::generate(actions.begin(), actions.end(), [this] { return NewLabel(); });
    std::for_each(actions.begin(), actions.end(), [this](Label label) { Jump(label); });
    for (size_t position = 0; position < table.actions.size(); ++position)
    {
        const Action& action = m_program.actions[table.actions[position]];
        std::vector<Operand> arguments;
        Offset next = data + 8;
        for (const Parameter& parameter : action.parameters)
        {
            arguments.push_back({next, parameter.type});
            next += BytesOf(parameter.type);
        }
        Place(actions[position]);
        LowerAction(action, std::move(arguments));
        if (position + 1 < table.actions.size())
        {
            Jump(actions.back());
        }
    }
    Place(actions.back());

    if (statement.kind == StatementKind::SWITCH)
    {
        LowerCases(statement, data);
    }
    else if (!statement.body.empty() || !statement.otherwise.empty())
    {
        const Label miss = NewLabel();
        const Label done = NewLabel();
        JumpIfEqual(handle, NONE, true, miss);
        LowerBlock(statement.body);
        Jump(done);
        Place(miss);
        LowerBlock(statement.otherwise);
        Place(done);
    }
}

/// As in BMv2, a field of an invalid header is a key of zero, whatever it held.
Operand
Compiler::LowerKey(const Expr& key)
{
    const Operand value = Evaluate(key);
    if (!m_isTofino && key.op == Op::FIELD && m_layout.fields[key.id].valid != 0)
    {
        Emit(
            {Step<ZeroUnlessValid>, value.at, m_layout.fields[key.id].valid, 0, BytesOf(key.type)});
    }
    return value;
}

/// @return where the entry's handle, or NONE, is left
Offset
Compiler::LowerLookup(Id id, Offset data, bool dispatches)
{
    const Table& table = m_program.tables[id];
    const TableStore& store = m_store.tables[id];
    const auto site =
        std::make_shared<Site>(Site{Allocate(uint64_t{8} * store.entries.GetKeyWords()), {}});
    std::vector<Operand> keys;
    for (const MatchTable::Part& part : store.entries.GetParts())
    {
        keys.push_back(LowerKey(table.keys[keys.size()].value));
        for (uint32_t word = 0; word < WordsOf(part.width); ++word)
        {
            site->sources.push_back({keys.back().at + 8 * word, part.word + word, part.shift});
        }
    }
    const Offset handle = Allocate(8);
    m_code.objects.push_back(site);
    const auto isExact = [](const Key& key) { return key.kind == MatchKind::EXACT; };
    const bool isQuick = dispatches && store.entries.IsSimple() && keys.size() <= 2 &&
                         std::all_of(table.keys.begin(), table.keys.end(), isExact);
    Emit({isQuick      ? (keys.size() == 1 ? LookupExact<1> : LookupExact<2>)
          : dispatches ? Lookup<true>
                       : Lookup<false>,
          data,
          handle,
          id,
          static_cast<uint32_t>(store.nothing.size()),
          isQuick ? uint64_t{1} << site->sources.back().shift : 0,
          site.get(),
          isQuick ? int64_t{site->sources.back().at} << 32 | site->sources.front().at : 0});
    Trace([&table, keys, handle](const uint8_t* memory, const Machine& /* machine */) {
        std::string line = "  table " + table.name;
        for (size_t i = 0; i < keys.size(); ++i)
        {
            line += Concat(i == 0 ? " " : ", ", table.keys[i].name, "=", Format(keys[i], memory));
        }
        const uint64_t entry = Get(memory + handle);
        return line + (entry == NONE ? ": miss" : Concat(": hit, entry ", entry));
    });
    return handle;
}

/// @return whether LowerHit() has anything to emit
bool
Compiler::HasHitEffects(Id table) const
{
    const auto isDirect = [table](const auto& array) { return array.table == table; };
    return m_isTofino || m_program.tables[table].idleTimeout ||
           std::any_of(m_program.counters.begin(), m_program.counters.end(), isDirect) ||
           std::any_of(m_program.meters.begin(), m_program.meters.end(), isDirect);
}

/// Notes that the entry at @p handle was hit. In v1model, that runs its direct counters and meters.
void
Compiler::LowerHit(Id id, Offset handle)
{
    const Table& table = m_program.tables[id];
    if (table.idleTimeout)
    {
        Emit([handle, hits = &BindStore().tables[id].lastHits](uint8_t* memory, Machine& machine) {
            if (const uint64_t entry = Get(memory + handle); entry != NONE)
            {
                hits->resize(std::max<size_t>(hits->size(), entry + 1));
                (*hits)[entry] = machine.now;
            }
            return false;
        });
    }
    if (m_isTofino)
    {
        Compute(Op::MINIMUM, 32, {handle, 32}, Literal(table.size, 32), EntrySlot(id));
        return;
    }
    // A miss leaves NONE, which is past the end of direct counters and meters.
    for (Id counter = 0; counter < m_program.counters.size(); ++counter)
    {
        if (m_program.counters[counter].table == id)
        {
            LowerCount(counter, handle, NONE);
        }
    }
    for (Id meter = 0; meter < m_program.meters.size(); ++meter)
    {
        if (m_program.meters[meter].table == id)
        {
            LowerMeter(meter, handle, NONE, FieldExpr(m_program, m_program.meters[meter].result));
        }
    }
}

/// Replaces ActionData that names a member or a group with that of the member.
void
Compiler::LowerIndirection(Id table, Offset data)
{
    const Id id = m_program.tables[table].profile;
    if (id == NONE)
    {
        return;
    }
    const ActionProfile& profile = m_program.profiles[id];
    const Label single = NewLabel();
    JumpIfEqual(data, CHOOSE_GROUP, false, single);
    // A Tofino's selector takes 14 bits of its hash.
    const Offset hash = profile.algorithm == HashAlgorithm::UNIT
                            ? HashByUnit(profile.hash, profile.inputs, 14).at
                            : Hash(profile.algorithm, profile.inputs, 64).at;
    Emit([=, groups = &BindStore().groups[id]](uint8_t* memory, Machine& /* machine */) {
        const auto group = groups->find(Get(memory + data + 8));
        const size_t size = group == groups->end() ? 0 : group->second.size();
        Put<uint64_t>(memory + data + 8,
                      size == 0 ? NONE : group->second[Get(memory + hash) % size]);
        return false;
    });
    Place(single);
    Emit([=, store = &BindStore().tables[table]](uint8_t* memory, Machine& /* machine */) {
        if (Get(memory + data) >= CHOOSE_MEMBER)
        {
            const auto member = store->members.find(Get(memory + data + 8));
            const ActionData& chosen =
                member == store->members.end() ? store->nothing : member->second;
            std::memcpy(memory + data, chosen.data(), 8 * chosen.size());
        }
        return false;
    });
}

/// @param position where the position of the action that ran is kept
void
Compiler::LowerCases(const Statement& statement, Offset position)
{
    const std::vector<Id>& actions = m_program.tables[statement.id].actions;
    const Label done = NewLabel();
    std::vector<Label> bodies;
    for (const Case& branch : statement.cases)
    {
        bodies.push_back(NewLabel());
        for (const Id action : branch.actions)
        {
            const auto found = std::find(actions.begin(), actions.end(), action);
            JumpIfEqual(position, found - actions.begin(), true, bodies.back());
        }
    }
    LowerBlock(statement.otherwise);
    for (size_t i = 0; i < bodies.size(); ++i)
    {
        Jump(done);
        Place(bodies[i]);
        LowerBlock(statement.cases[i].body);
    }
    Place(done);
}

} // namespace ns3::innet::pisa
