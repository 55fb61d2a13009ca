// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-target.h"

#include "ns3/innet-profile.h"
#include "ns3/innet-text.h"

namespace ns3::innet::pisa
{
namespace
{

/// Reads one table of a profile, and knows which keys were asked for.
class ProfileSection
{
  public:
    /// @param complete Whether a table that is there must have every key.
    ProfileSection(const Document& profile, const char* name, bool complete)
        : m_table(profile.Find(name)),
          m_complete(complete)
    {
    }

    const Document* Find(const char* key)
    {
        m_keys.emplace_back(key);
        if (m_table == nullptr)
        {
            return nullptr;
        }
        return m_complete ? &m_table->At(key) : m_table->Find(key);
    }

    ProfileSection& Read(const char* key, uint32_t& number, int64_t least = 0, int64_t most = MOST)
    {
        if (const Document* value = Find(key))
        {
            number = static_cast<uint32_t>(value->AsInteger(least, most));
        }
        return *this;
    }

    ProfileSection& Read(const char* key, bool& flag)
    {
        if (const Document* value = Find(key))
        {
            flag = value->AsBool();
        }
        return *this;
    }

    /// Lets the keys that are read from here on be left out.
    ProfileSection& Optionally()
    {
        m_complete = false;
        return *this;
    }

    /// Refuses any key that was not asked for.
    void Finish() const
    {
        if (m_table != nullptr)
        {
            m_table->AllowOnly(m_keys);
        }
    }

  private:
    static constexpr int64_t MOST = 1 << 24; ///< keeps products of figures within 64 bits

    const Document* m_table;         ///< null if the profile has no such table
    bool m_complete;                 ///< whether each key is required
    std::vector<std::string> m_keys; ///< asked for so far
};

constexpr int64_t MOST_STAGES = 4096;
constexpr int64_t MOST_LANES = 64;
constexpr int64_t MOST_CYCLES = 10000;

void
ReadChip(const Document& profile, Target& target)
{
    ProfileSection chip(profile, "chip", false);
    chip.Read("stages", target.stages, 1, MOST_STAGES)
        .Read("pipes", target.pipes, 1)
        .Read("ports_per_pipe", target.portsPerPipe, 1)
        .Read("lanes_per_port", target.lanesPerPort, 1, MOST_LANES);
    if (const Document* rate = chip.Find("port_rate"))
    {
        target.portRate = rate->AsRate();
    }
    if (const Document* buffer = chip.Find("buffer"))
    {
        target.bufferBytes = buffer->AsBytes();
    }
    target.architecture = profile.Has("stateful_alu") ? "tna" : "v1model";
    if (const Document* architecture = chip.Find("architecture"))
    {
        const std::string& name = target.architecture = architecture->AsText();
        if (name != "v1model" && name != "tna" && name != "t2na")
        {
            architecture->Fail(Quote(name) + " is none of v1model, tna and t2na");
        }
    }
    chip.Finish();
}

void
ReadTiming(const Document& profile, StageTiming& timing, FixedLatency& fixed)
{
    ProfileSection section(profile, "timing", false);
    if (const Document* clock = section.Find("clock_hz"))
    {
        timing.clockHz = clock->AsReal(1e6, 1e12);
    }
    for (const auto& [key, time] : {std::pair("mac_latency", &fixed.mac),
                                    std::pair("parser_latency", &fixed.parser),
                                    std::pair("buffer_latency", &fixed.buffer),
                                    std::pair("other_latency", &fixed.other),
                                    std::pair("egress_latency", &fixed.egress)})
    {
        if (const Document* value = section.Find(key))
        {
            *time = value->AsDuration();
        }
    }
    section.Read("packet_cycles", timing.packetCycles, 0, MOST_CYCLES)
        .Read("match_cycles", timing.matchCycles, 0, MOST_CYCLES)
        .Read("action_cycles", timing.actionCycles, 0, MOST_CYCLES)
        .Read("concurrent_cycles", timing.concurrentCycles, 0, MOST_CYCLES)
        .Read("tcam_cycles", timing.tcamCycles, 0, MOST_CYCLES)
        .Read("stateful_cycles", timing.statefulCycles, 0, MOST_CYCLES)
        .Read("selector_cycles", timing.selectorCycles, 0, MOST_CYCLES)
        .Read("corner_stage", timing.cornerStage, 0, MOST_STAGES)
        .Read("corner_cycles", timing.cornerCycles, 0, MOST_CYCLES)
        .Read("minimum_egress_cycles", timing.minimumEgressCycles, 0, MOST_CYCLES)
        .Finish();
}

void
ReadStage(const Document& profile, Target& target)
{
    ProfileSection stage(profile, "stage", false);
    for (uint8_t resource = 0; resource < RESOURCE_COUNT; ++resource)
    {
        uint32_t amount = UNLIMITED;
        stage.Read(ToString(static_cast<Resource>(resource)), amount);
        target.perStage[resource] = amount;
    }
    stage.Finish();
    ProfileSection(profile, "memory", false)
        .Read("sram_words", target.memory.sramWords, 1)
        .Read("sram_bits", target.memory.sramBits, 1)
        .Read("tcam_words", target.memory.tcamWords, 1)
        .Read("tcam_bits", target.memory.tcamBits, 1)
        .Read("tcam_columns", target.memory.tcamColumns, 1, 2)
        .Finish();
}

void
ReadRules(const Document& profile, ProgramRules& rules)
{
    ProfileSection(profile, "rules", false)
        .Read("multiply", rules.multiply)
        .Read("one_operation", rules.oneOperation)
        .Read("compare_into_field", rules.compareIntoField)
        .Read("one_access", rules.oneAccess)
        .Read("one_next_table", rules.oneNextTable)
        .Read("exit_takes_stage", rules.exitTakesStage)
        .Read("shift_bits", rules.shiftBits)
        .Read("aggregations", rules.aggregations)
        .Read("range_key_bits", rules.rangeKeyBits)
        .Read("cell_bits", rules.cellBits)
        .Finish();
}

void
ReadStateful(const Document& profile, StatefulLimits& alu)
{
    ProfileSection(profile, "stateful_alu", true)
        .Read("arithmetic_bits", alu.arithmeticBits)
        .Read("inputs", alu.inputs)
        .Read("input_bits", alu.inputBits, 1)
        .Read("comparators", alu.comparators)
        .Read("masked_compare", alu.maskedCompare)
        .Read("updates", alu.updates)
        .Read("outputs", alu.outputs)
        .Read("output_bits", alu.outputBits, 1)
        .Read("actions", alu.actions)
        .Read("constants", alu.constants)
        .Read("blocks", alu.blocks)
        .Finish();
}

void
ReadPhv(const Document& profile, PhvLimits& phv)
{
    ProfileSection section(profile, "phv", true);
    section.Read("bits", phv.bits)
        .Read("bits_one_side", phv.bitsOneSide)
        .Read("words", phv.words)
        .Read("words_one_side", phv.wordsOneSide)
        .Read("bypass_bits", phv.bypassBits)
        .Read("group_size", phv.groupSize)
        .Read("group_alus", phv.groupAlus)
        .Read("headers", phv.headers);
    // Both Tofinos have their containers in these proportions.
    phv.halfWords = phv.words * 3 / 2;
    phv.bytes = phv.words;
    section.Optionally().Read("half_words", phv.halfWords).Read("bytes", phv.bytes).Finish();
}

void
ReadParser(const Document& profile, ParserLimits& parser)
{
    ProfileSection(profile, "parser", true)
        .Read("transitions", parser.transitions)
        .Read("window_bytes", parser.windowBytes, 1)
        .Read("key_bits", parser.keyBits)
        .Read("ingress_bytes", parser.ingressBytes)
        .Read("egress_bytes", parser.egressBytes)
        .Read("checksums", parser.checksums)
        .Read("updates", parser.updates)
        .Optionally()
        .Read("overwrites", parser.overwrites)
        .Finish();
}

void
ReadDeparser(const Document& profile, DeparserLimits& deparser)
{
    ProfileSection(profile, "deparser", true)
        .Read("digest_bytes", deparser.digestBytes)
        .Read("mirror_bytes", deparser.mirrorBytes)
        .Read("resubmit_bytes", deparser.resubmitBytes)
        .Read("kinds", deparser.kinds)
        .Finish();
}

void
ReadPower(const Document& profile, PowerLimits& power)
{
    ProfileSection(profile, "power", true)
        .Read("budget_uw", power.budget)
        .Read("sram_read_uw", power.sramRead)
        .Read("sram_write_uw", power.sramWrite)
        .Read("tcam_search_uw", power.tcamSearch)
        .Read("map_ram_read_uw", power.mapRamRead)
        .Finish();
}

} // namespace

const char*
ToString(Resource resource)
{
    static constexpr std::array<const char*, RESOURCE_COUNT> KEYS = {"tables",
                                                                     "ternary_tables",
                                                                     "gateways",
                                                                     "stateful_alus",
                                                                     "counter_alus",
                                                                     "sram_blocks",
                                                                     "map_rams",
                                                                     "tcam_blocks",
                                                                     "exact_key_bytes",
                                                                     "ternary_key_bytes",
                                                                     "hash_slices",
                                                                     "action_data_bytes",
                                                                     "instructions",
                                                                     "hash_ways"};
    return KEYS.at(resource);
}

Target
LoadTarget(const std::string& nameOrPath)
{
    const Document profile = LoadProfile(nameOrPath, "pisa");
    profile.AllowOnly(SplitWords("format kind description chip timing stage memory rules "
                                 "stateful_alu gateway phv parser deparser power"));
    Target target;
    target.name = nameOrPath;
    ReadChip(profile, target);
    ReadTiming(profile, target.timing, target.fixed);
    ReadStage(profile, target);
    ReadRules(profile, target.rules);
    if (profile.Has("stateful_alu"))
    {
        ReadStateful(profile, target.stateful.emplace());
    }
    if (profile.Has("gateway"))
    {
        GatewayLimits& gateway = target.gateway.emplace();
        ProfileSection(profile, "gateway", true)
            .Read("equality_bits", gateway.equalityBits)
            .Read("range_bits", gateway.rangeBits)
            .Finish();
    }
    if (profile.Has("phv"))
    {
        ReadPhv(profile, target.phv.emplace());
    }
    if (profile.Has("parser"))
    {
        ReadParser(profile, target.parser.emplace());
    }
    if (profile.Has("deparser"))
    {
        ReadDeparser(profile, target.deparser.emplace());
    }
    if (profile.Has("power"))
    {
        ReadPower(profile, target.power.emplace());
    }
    return target;
}

std::vector<std::string>
ListTargets()
{
    return ListProfiles("pisa");
}

} // namespace ns3::innet::pisa
