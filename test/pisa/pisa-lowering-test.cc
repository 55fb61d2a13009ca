// SPDX-License-Identifier: GPL-2.0-only

// Random programs, run three ways: traced, which takes no shortcuts; by the ordinary handlers; and
// with machine code. All must send the same bytes and leave the same state.

#include "ns3/innet-text.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-compiler.h"
#include "ns3/pisa-native.h"
#include "ns3/pisa-store.h"

#include <gtest/gtest.h>
#include <random>

namespace ns3::innet::pisa
{
namespace
{

constexpr uint32_t CELLS = 6;
constexpr uint32_t PIPES = 2;
constexpr uint32_t PORTS = 4; ///< in each pipe
constexpr uint32_t TABLES = 4;

/// Draws a program that is rich in what the lowering treats specially, and in near misses of that.
class RandomProgram
{
  public:
    explicit RandomProgram(uint64_t seed)
        : m_random(seed)
    {
        AddHeaders();
        for (const uint32_t width : {1U, 8U, 32U, 48U, 64U, 1 + Below(64)})
        {
            m_metadata.push_back(m_p.AddMetadata(Name(), width));
            m_scalars.push_back(m_metadata.back());
        }
        for (const uint32_t width : {1 + Below(32), 32U, 33 + Below(32)})
        {
            m_registers.push_back(m_p.AddRegister(Name(), width, CELLS));
        }
        m_row = m_p.AddRegister(Name(), m_lanes[0].type, CELLS);
        for (uint32_t table = 0; table < TABLES; ++table)
        {
            AddTable();
        }
        Block ingress = MakeBlock(12, 2);
        ingress.insert(ingress.end(),
                       {Apply(m_tables[0], MakeBlock(2, 1), MakeBlock(2, 1)),
                        Apply(m_tables[1]),
                        Apply(m_tables[2]),
                        Assign(Standard(EGRESS_SPEC), 1),
                        If(MakeCondition(), {Assign(Standard(MCAST_GRP), 1)})});
        m_p.Ingress(ingress);
        m_scalars.push_back(Standard(EGRESS_PORT));
        Block egress = MakeBlock(Below(3), 1);
        const Expr onOnePort = Standard(EGRESS_PORT) == Below(PORTS);
        egress.push_back(Below(2) == 0 ? Apply(m_tables[3]) : If(onOnePort, MakeBlock(2, 0)));
        egress.push_back(If(onOnePort,
                            Pick<Block>({{},
                                         {},
                                         {Drop()},
                                         {SetInvalid(Pick(m_headers))},
                                         {SetValid(Pick(m_headers))},
                                         {Truncate(20)}})));
        m_p.Egress(egress);
        program = m_p.Build();
    }

    uint32_t Below(uint32_t limit)
    {
        return m_random() % limit;
    }

    /// Mostly small, so that keys hit, indices fit and comparisons come out either way.
    uint64_t DrawValue(uint32_t width)
    {
        return Pick<uint64_t>({0, 1, Below(CELLS + 1), UINT64_MAX, m_random()}) & LowMask(width);
    }

    TableEntry DrawEntry()
    {
        const Table& table = Pick(program.tables);
        const Action& action = program.actions[Pick(table.actions)];
        TableEntry entry{table.name, {}, action.name, {}};
        for (const Key& key : table.keys)
        {
            entry.keys.emplace_back(DrawValue(key.value.type.width));
        }
        for (const Parameter& parameter : action.parameters)
        {
            entry.args.emplace_back(DrawValue(parameter.type.width));
        }
        return entry;
    }

    std::vector<uint8_t> DrawPacket()
    {
        std::vector<uint8_t> bytes(Below(8) == 0 ? Below(m_bytes) : m_bytes + Below(80));
        const uint32_t sparseness = Pick<uint32_t>({1, 3, 20});
        for (uint8_t& byte : bytes)
        {
            byte = Below(sparseness) == 0 ? DrawValue(8) : 0;
        }
        return bytes;
    }

    Program program;

  private:
    template <typename Item>
    const Item& Pick(const std::vector<Item>& items)
    {
        return items[Below(items.size())];
    }

    std::string Name()
    {
        return Concat("n", m_names++);
    }

    void AddHeaders()
    {
        for (uint32_t header = 0; header < 3; ++header)
        {
            std::vector<Parameter> fields;
            const uint32_t bytes = 1 + Below(Pick<uint32_t>({8, 34, 70}));
            for (uint32_t left = 8 * bytes; left > 0; left -= fields.back().type.width)
            {
                const uint32_t width = Pick<uint32_t>({8, 16, 32, 48, 64, 1 + Below(40)});
                fields.push_back({Name(), std::min(left, width)});
            }
            m_headers.push_back(m_p.AddHeader(Name(), fields));
            m_bytes += bytes;
        }
        const HeaderRef ipv4 = m_headers.emplace_back(AddIpv4Header(m_p));
        m_p.UpdateChecksum(Below(2) == 0 ? ipv4.IsValid() : Constant(1, 1),
                           ipv4[Below(4) == 0 ? "id" : "checksum"],
                           ipv4.Fields("checksum"));
        for (const HeaderRef& header : m_headers)
        {
            const std::vector<Expr> fields = header.Fields();
            m_scalars.insert(m_scalars.end(), fields.begin(), fields.end());
        }
        const uint32_t lanes = Pick<uint32_t>({5, 8, 16, 32, 32, 40});
        for (uint32_t header = 0; header < 2; ++header)
        {
            m_headers.push_back(m_p.AddHeader(Name(), {{"v", Lanes(lanes, 32)}}));
            m_lanes.push_back(m_headers.back()["v"]);
        }
        m_bytes += 20 + 8 * lanes;

        m_p.AddState("start")
            .Extract(m_headers[0])
            .Select({Pick(m_headers[0].Fields())})
            .When({1}, "rest")
            .Otherwise("optional");
        m_p.AddState("optional").Extract(m_headers[1]).Otherwise("rest");
        const StateRef rest = m_p.AddState("rest");
        std::for_each(m_headers.begin() + 2, m_headers.end(), [&](const HeaderRef& header) {
            rest.Extract(header);
        });
    }

    void AddTable()
    {
        std::vector<ActionRef> actions;
        for (uint32_t count = 1 + Below(6); count > 0; --count)
        {
            std::vector<Parameter> parameters;
            std::vector<Expr> targets;
            for (uint32_t left = Below(5); left > 0; --left)
            {
                targets.push_back(PickTarget());
                parameters.push_back({Name(), targets.back().type});
            }
            const ActionRef action = actions.emplace_back(m_p.AddAction(Name(), parameters));
            for (size_t k = 0; k < targets.size(); ++k)
            {
                action.Body({Assign(targets[k], action[parameters[k].name])});
            }
        }
        std::vector<Key> keys = {Exact(Pick(m_scalars), "first")};
        if (Below(2) == 0)
        {
            keys.push_back(Exact(Pick(m_scalars), "second"));
        }
        m_tables.push_back(m_p.AddTable(Name(), keys, actions));
    }

    Expr SliceOf(const Expr& whole, uint32_t width)
    {
        const uint32_t low = Below(whole.type.width - width + 1);
        return Slice(whole, low + width - 1, low);
    }

    Expr PickTarget()
    {
        const Expr& whole = Below(3) == 0 ? Pick(m_metadata) : Pick(m_scalars);
        if (whole.id == EGRESS_PORT)
        {
            return PickTarget();
        }
        return Below(2) == 0 ? whole : SliceOf(whole, 1 + Below(whole.type.width));
    }

    Expr MakeValue(uint32_t width, uint32_t depth)
    {
        if (depth > 0 && Below(2) == 0)
        {
            const Op op = Pick<Op>(
                {Op::ADD, Op::SUBTRACT, Op::BIT_AND, Op::BIT_OR, Op::BIT_XOR, Op::MAXIMUM});
            const Expr first = MakeValue(width, depth - 1);
            return Binary(op, first, MakeValue(width, depth - 1));
        }
        const Expr& field = Pick(m_scalars);
        return Below(4) == 0               ? Constant(DrawValue(width), width)
               : field.type.width > width  ? SliceOf(field, width)
               : field.type.width == width ? field
                                           : Cast(field, width);
    }

    Expr MakeCondition()
    {
        const Op op = Pick<Op>(
            {Op::EQUAL, Op::NOT_EQUAL, Op::LESS, Op::LESS_EQUAL, Op::GREATER, Op::GREATER_EQUAL});
        const Expr& left = Pick(m_scalars);
        const uint32_t width = left.type.width;
        const Expr right = Below(2) == 0 ? Constant(DrawValue(width), width) : MakeValue(width, 1);
        switch (Below(8))
        {
        case 0:
            return Pick(m_headers).IsValid();
        case 1:
            return Binary(op, left, right) || MakeCondition();
        case 2:
            return Binary(op, Cast(left, Signed(width)), Cast(right, Signed(width)));
        default:
            return Binary(op, left, right);
        }
    }

    Statement MakeRegisterAccess()
    {
        const RegisterRef& reg = Pick(m_registers);
        const Expr& target = Pick(m_metadata);
        const Expr cell = reg.Cell();
        const Statement update = Assign(cell, cell + MakeValue(cell.type.width, 1));
        const Statement give = Output(Cast(cell, target.type));
        const Statement readTarget = Assign(cell, cell ^ Cast(target, cell.type));
        const Block body = Pick<Block>({{give, update},
                                        {update, give},
                                        {give, readTarget},
                                        {If(MakeCondition(), {update, give})}});
        return Execute(reg.AddAction(Name(), body), MakeValue(3, 0), {target});
    }

    Statement MakeRowAccess()
    {
        const Expr cell = m_row.Cell();
        const Expr& input = Pick(m_lanes);
        Block body = Pick<Block>({{},
                                  {Assign(cell, input)},
                                  {Assign(cell, cell + input)},
                                  {Assign(cell, input + cell)},
                                  {Assign(cell, cell - input)},
                                  {Assign(cell, input + input)}});
        body.insert(Below(5) == 0 ? body.begin() : body.end(), Output(cell));
        const RegisterActionRef action = m_row.AddAction(Name(), body);
        const Expr index = MakeValue(3, 0);
        return Execute(action, index, {Below(5) == 0 ? Pick(m_lanes) : input});
    }

    Block MakeBlock(uint32_t statements, uint32_t depth)
    {
        Block block;
        while (block.size() < statements)
        {
            const uint32_t kind = Below(depth > 0 ? 8 : 6);
            if (kind < 4)
            {
                const Expr target = PickTarget();
                block.push_back(Assign(target, MakeValue(target.type.width, kind / 2 * 2)));
            }
            else if (kind < 6)
            {
                block.push_back(kind == 4 ? MakeRegisterAccess() : MakeRowAccess());
            }
            else
            {
                const Expr condition = MakeCondition();
                const Block then = MakeBlock(1 + Below(2), depth - 1);
                block.push_back(If(condition, then, MakeBlock(Below(2), depth - 1)));
            }
        }
        return block;
    }

    std::mt19937_64 m_random;
    ProgramBuilder m_p{"random"};
    uint32_t m_names = 0;
    uint32_t m_bytes = 0; ///< of all headers
    std::vector<HeaderRef> m_headers;
    std::vector<Expr> m_scalars;
    std::vector<Expr> m_metadata;
    std::vector<Expr> m_lanes;
    std::vector<RegisterRef> m_registers;
    RegisterRef m_row;
    std::vector<TableRef> m_tables;
};

/// @return all that can be seen of a packet's way through @p engine
std::vector<uint64_t>
Observe(Engine& engine, const std::vector<uint8_t>& packet, uint32_t port)
{
    std::vector<uint64_t> seen;
    for (const Departure& departure : engine.Process(packet, port))
    {
        seen.insert(seen.end(), {departure.port, departure.bytes.size()});
        seen.insert(seen.end(), departure.bytes.begin(), departure.bytes.end());
    }
    const Program& program = *engine.GetProgram();
    for (Id field = 0; field < program.fields.size(); ++field)
    {
        if (program.headers[program.fields[field].header].isMetadata)
        {
            seen.push_back(engine.PeekField(field));
        }
    }
    return seen;
}

std::vector<uint64_t>
ReadRegisters(const Engine& engine)
{
    std::vector<uint64_t> values;
    for (const Register& reg : engine.GetProgram()->registers)
    {
        for (uint32_t k = 0; k < PIPES * CELLS * reg.type.lanes; ++k)
        {
            const RegisterPart part{k % PIPES, k / (PIPES * CELLS)};
            values.push_back(engine.ReadRegister(reg.name, k / PIPES % CELLS, part).Word());
        }
    }
    return values;
}

TEST(Lowering, ShortcutsAndMachineCodeChangeNothing)
{
    const char* rounds = std::getenv("INNET_ROUNDS");
    for (int64_t seed = 1; seed <= (rounds != nullptr ? ParseInteger(rounds) : 100); ++seed)
    {
        SCOPED_TRACE(Concat("seed ", seed));
        RandomProgram drawn(seed);
        Engine native(drawn.program, PIPES);
        g_makesNative = false;
        Engine interpreted(drawn.program, PIPES);
        Engine traced(drawn.program, PIPES);
        g_makesNative = true;
        traced.SetTrace([](const std::string& /* line */) {});
        for (Engine* engine : {&native, &interpreted, &traced})
        {
            engine->SetMulticastGroup({1, {{0, 0}, {1, 1}, {PORTS_PER_PIPE, 2}, {2, 3}, {3, 4}}});
        }
        for (int step = 0; step < 60; ++step)
        {
            const TableEntry entry = drawn.DrawEntry();
            const bool deletes = drawn.Below(3) == 0;
            for (Engine* engine : {&native, &interpreted, &traced})
            {
                deletes ? engine->DeleteEntry(entry) : engine->SetEntry(entry) != NONE;
            }
            const std::vector<uint8_t> packet = drawn.DrawPacket();
            const uint32_t port = drawn.Below(PIPES) * PORTS_PER_PIPE;
            const std::vector<uint64_t> expected = Observe(traced, packet, port);
            ASSERT_EQ(Observe(interpreted, packet, port), expected) << "packet " << step;
            ASSERT_EQ(Observe(native, packet, port), expected) << "packet " << step;
        }
        ASSERT_EQ(ReadRegisters(interpreted), ReadRegisters(traced));
        ASSERT_EQ(ReadRegisters(native), ReadRegisters(traced));
    }
}

TEST(Lowering, TheRandomProgramsHaveEveryHandlerThatHasMachineCode)
{
    Meanings missing = ListMeanings();
    uint32_t withShortRestore = 0;
    for (uint64_t seed = 1; seed <= 40; ++seed)
    {
        const Program program = RandomProgram(seed).program;
        const Layout layout(program);
        Store store(program, PIPES);
        const Code code = Compiler(program, layout, store, false).Run();
        withShortRestore += code.egressWrites ? 1 : 0;
        for (const Instruction& instruction : code.instructions)
        {
            missing.erase(instruction.run);
        }
    }
    EXPECT_GT(withShortRestore, 5U);
    for (const auto& [handler, meaning] : missing)
    {
        ADD_FAILURE() << "none has form " << static_cast<int>(meaning.form) << " of size "
                      << meaning.size;
    }
}

} // namespace
} // namespace ns3::innet::pisa
