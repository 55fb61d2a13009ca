// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-recorder.h"

namespace ns3::innet
{

namespace
{

constexpr uint64_t TRACED_SAMPLES = 1000; ///< Later ones take the same time.
constexpr double CURVE_GROWTH = 1.2;      ///< From one point's samples to the next's.
constexpr const char* STAGE_NAMES[] = {"1 act", "2 read", "3 compute", "4 write"};

uint64_t
CountSamples(const QtaccelCounters& counters)
{
    return counters.updates + counters.collisions;
}

void
WriteQTable(CsvWriter& csv, const QtaccelWorld& world, const QtaccelTables& tables, FixedFormat q)
{
    for (uint32_t y = 0; y < world.GetHeight(); ++y)
    {
        for (uint32_t x = 0; x < world.GetWidth(); ++x)
        {
            const int32_t* row = tables.GetRow(world.GetState(x, y));
            for (uint32_t action = 0; action < world.GetActions(); ++action)
            {
                csv.AddRow(x, y, action, q.ToDouble(row[action]));
            }
        }
    }
}

/// @return The values that lie at an end of their range, but for those of cells that are walled in.
uint64_t
CountAtLimit(const QtaccelWorld& world, const QtaccelTables& tables, FixedFormat q)
{
    uint64_t count = 0;
    for (uint32_t state = 0; state < tables.GetStates(); ++state)
    {
        const int32_t* row = tables.GetRow(state);
        for (uint32_t action = 0; action < world.GetActions(); ++action)
        {
            const bool atLimit = row[action] == q.Min() || row[action] == q.Max();
            count += atLimit && !world.IsWalledIn(state) ? 1 : 0;
        }
    }
    return count;
}

} // namespace

QtaccelRecorder::QtaccelRecorder(RunRecord& run,
                                 QtaccelAccelerator& accelerator,
                                 const Ptr<FpgaDevice>& fpga,
                                 uint64_t samples)
    : m_run(run),
      m_accelerator(accelerator),
      m_fpga(fpga),
      m_samples(samples * accelerator.GetDesign().settings.pipelines)
{
    run.Start();
    const QtaccelDesign& design = accelerator.GetDesign();
    for (const QtaccelWorld& world : design.worlds)
    {
        const bool looksAhead = design.settings.algorithm != QtaccelAlgorithm::EXP3;
        m_judges.emplace_back(world, looksAhead ? design.settings.gamma : 0);
    }
    m_curve = &run.AddTable(
        "learning.csv",
        {"samples", "time_us", "optimal_path_fraction", "optimal_action_fraction", "mean_reward"});
    run.GetLatency({"state", "action"});
    run.GetThroughput().SetUnit("samples");
    Timeline* timeline = run.GetTimeline();
    const uint32_t lanes = design.settings.GetLanes();
    m_traced.resize(timeline != nullptr ? design.settings.pipelines : lanes);
    for (uint32_t pipeline = 0; timeline != nullptr && pipeline < m_traced.size(); ++pipeline)
    {
        for (const char* stage : STAGE_NAMES)
        {
            m_tracks.push_back(timeline->AddTrack(Concat("pipeline ", pipeline), stage));
        }
    }
    for (uint32_t first = 0; first < m_traced.size(); first += lanes)
    {
        accelerator.GetLearner(first / lanes)
            .Observe([this, first, lanes](const QtaccelWrite& write) {
                OnWrite(write);
                return std::min(m_traced[first], m_traced[first + lanes - 1]) < TRACED_SAMPLES;
            });
    }
    m_fpga->TraceConnectWithoutContext("Burst", MakeCallback(&QtaccelRecorder::OnBurst, this));
}

QtaccelRecorder::~QtaccelRecorder()
{
    for (uint32_t i = 0; i < m_accelerator.GetDesign().settings.GetLearners(); ++i)
    {
        m_accelerator.GetLearner(i).Observe(nullptr);
    }
    m_fpga->TraceDisconnectWithoutContext("Burst", MakeCallback(&QtaccelRecorder::OnBurst, this));
}

void
QtaccelRecorder::Finish()
{
    ReportSpeed();
    ReportLearning();
    ReportResources();
    WriteTables();
    WritePolicy();
}

void
QtaccelRecorder::OnWrite(const QtaccelWrite& write)
{
    const uint32_t pipeline = write.pipeline;
    const uint64_t sample = m_traced.at(pipeline)++;
    const FpgaClock& clock = m_fpga->GetClock();
    Picoseconds start = clock.GetEdge(write.firstCycle);
    if (pipeline == 0 && sample < TRACED_SAMPLES)
    {
        m_run.GetLatency().Add(sample,
                               start,
                               clock.GetEdge(write.cycle + 1),
                               write.state,
                               write.action);
    }
    const std::size_t stages = m_tracks.size() / m_traced.size();
    for (std::size_t stage = 0; stage < stages; ++stage)
    {
        // Only the first stage can take more than a cycle.
        const Picoseconds end = clock.GetEdge(write.cycle + 2 + stage - stages);
        const std::string name = Concat("state ", write.state, ", action ", write.action);
        m_run.GetTimeline()->AddSpan(m_tracks[pipeline * stages + stage], name, start, end);
        start = end;
    }
}

void
QtaccelRecorder::OnBurst(uint64_t cycles)
{
    const QtaccelCounters counters = m_accelerator.GetCounters();
    const FpgaClock& clock = m_fpga->GetClock();
    m_run.GetThroughput().AddEvenly(clock.GetEdge(m_cycles),
                                    clock.GetEdge(cycles),
                                    static_cast<double>(counters.updates - m_updates));
    m_cycles = cycles;
    m_updates = counters.updates;

    const uint64_t samples = CountSamples(counters);
    m_run.SetProgress(static_cast<double>(samples) / static_cast<double>(m_samples));
    // A point reads every table, so the first waits until there is something in them.
    const QtaccelDesign& design = m_accelerator.GetDesign();
    const uint64_t states = uint64_t{design.GetWorld().GetAddresses()} * design.settings.pipelines;
    if (samples >= std::max(m_nextPoint, states) && samples < m_samples)
    {
        AddCurvePoint();
        m_nextPoint = static_cast<uint64_t>(CURVE_GROWTH * static_cast<double>(samples)) + states;
    }
}

QtaccelScore
QtaccelRecorder::AddCurvePoint()
{
    const QtaccelSettings& settings = m_accelerator.GetDesign().settings;
    QtaccelScore mean{0, 0};
    for (uint32_t learner = 0; learner < settings.GetLearners(); ++learner)
    {
        const QtaccelScore score =
            GetJudge(learner).Score(m_accelerator.GetLearner(learner).ReadTables());
        mean.optimalActions += score.optimalActions;
        mean.optimalPaths += score.optimalPaths;
    }
    mean.optimalActions /= settings.GetLearners();
    mean.optimalPaths /= settings.GetLearners();

    const QtaccelCounters counters = m_accelerator.GetCounters();
    const uint64_t samples = CountSamples(counters);
    m_curve->AddRow(samples,
                    ToMicroseconds(static_cast<double>(m_fpga->GetClock().GetEdge(m_cycles))),
                    mean.optimalPaths,
                    mean.optimalActions,
                    (counters.reward - m_pointReward) * settings.format.ToDouble(1) /
                        static_cast<double>(samples - m_pointSamples));
    m_pointSamples = samples;
    m_pointReward = counters.reward;
    return mean;
}

const QtaccelJudge&
QtaccelRecorder::GetJudge(uint32_t learner) const
{
    return m_judges[m_judges.size() == 1 ? 0 : learner];
}

void
QtaccelRecorder::ReportSpeed()
{
    const QtaccelCounters counters = m_accelerator.GetCounters();
    const auto hz = static_cast<double>(m_fpga->GetClock().GetHz());
    const double perCycle = static_cast<double>(counters.updates) / static_cast<double>(m_cycles);
    m_run.SetHeadline("samples_per_s", perCycle * hz, "Samples per second");
    m_run.SetHeadline("samples_per_cycle", perCycle, "Samples per cycle");
    m_run.SetHeadline("clock_mhz", hz / 1e6, "Clock");
    m_run.SetMetric("samples", CountSamples(counters));
    m_run.SetMetric("cycles", m_cycles);
    m_run.SetMetric("completion_us", static_cast<double>(m_cycles) / hz * 1e6);
    m_run.SetMetric("latency_p50_us", m_run.GetLatency().GetPercentileUs(50));
    m_run.SetMetric("write_collisions", counters.collisions);
    m_run.SetMetric("stall_cycles", counters.stalls);
}

void
QtaccelRecorder::ReportResources()
{
    const FpgaUse& use = m_fpga->GetUse();
    const FpgaProfile& profile = m_accelerator.GetDesign().profile;
    m_run.SetHeadline("bram36", use.bram36, "Block RAMs");
    m_run.SetHeadline("dsp", use.dsp, "DSP slices");
    m_run.SetMetric("uram", use.uram);
    m_run.AddUse("Block RAM (36 Kb)", use.bram36, profile.blockRam.blocks);
    if (use.uram > 0)
    {
        m_run.AddUse("UltraRAM", use.uram, profile.ultraRam.blocks);
    }
    m_run.AddUse("DSP slices", static_cast<double>(use.dsp), profile.dspSlices);
}

void
QtaccelRecorder::ReportLearning()
{
    const QtaccelSettings& settings = m_accelerator.GetDesign().settings;
    const QtaccelCounters counters = m_accelerator.GetCounters();
    const QtaccelScore score = AddCurvePoint();
    m_run.SetHeadline("optimal_path_fraction", score.optimalPaths, "States on an optimal path");
    m_run.SetMetric("optimal_action_fraction", score.optimalActions);
    m_run.SetMetric("mean_reward",
                    counters.reward * settings.format.ToDouble(1) / static_cast<double>(m_samples));
    m_run.SetMetric("saturated_updates", counters.saturations);
    m_run.SetMetric("unreachable_cells", GetJudge(0).GetCutOffStates());

    Plot curve{"Learning curve", "learning.csv", "samples", {"optimal_path_fraction"}};
    curve.y.emplace_back("optimal_action_fraction");
    curve.logX = true;
    m_run.AddPlot(curve);
    curve.title = "Mean reward of a sample";
    curve.y = {"mean_reward"};
    m_run.AddPlot(curve);

    if (score.optimalPaths < 0.99)
    {
        m_run.Notice("the policy is not yet optimal from 99% of states; it may need more "
                     "--samples or, for long paths, more --bits and a higher --gamma");
    }
    const uint64_t wrong = m_accelerator.CountWrongEntries();
    m_run.SetHeadline("wrong_entries", wrong, "Entries unlike the sequential algorithm's");
    if (wrong > 0)
    {
        m_run.Fail(Concat(wrong, " table entries differ from the sequential algorithm's"));
    }
}

void
QtaccelRecorder::WriteTables()
{
    const QtaccelDesign& design = m_accelerator.GetDesign();
    const FixedFormat format = design.settings.format;
    uint64_t stale = 0;
    uint64_t atLimit = 0;
    for (uint32_t learner = 0; learner < design.settings.GetLearners(); ++learner)
    {
        const QtaccelTables tables = m_accelerator.GetLearner(learner).ReadTables();
        const std::string name = learner == 0 ? "q-table.csv" : Concat("q-table-", learner, ".csv");
        CsvWriter csv(m_run.GetPath(name), {"x", "y", "action", "q"});
        WriteQTable(csv, design.GetWorld(learner), tables, format);
        csv.Close();
        stale += tables.CountStale();
        atLimit += CountAtLimit(design.GetWorld(learner), tables, format);
    }
    m_run.SetMetric("stale_qmax_states", stale);
    if (atLimit > 0 && m_accelerator.GetCounters().saturations > 0)
    {
        m_run.Fail(Concat(atLimit,
                          " Q values are held at an end of their range, ",
                          format.ToDouble(format.Min()),
                          " to ",
                          -format.ToDouble(format.Min()),
                          "; lower --fraction-bits, raise --bits, or scale the rewards down"));
    }
}

void
QtaccelRecorder::WritePolicy()
{
    const QtaccelDesign& design = m_accelerator.GetDesign();
    const QtaccelWorld& world = design.GetWorld();
    const QtaccelGrid* grid = world.GetGrid();
    const QtaccelTables tables = m_accelerator.GetLearner(0).ReadTables();
    if (grid == nullptr && world.GetWidth() == 1)
    {
        const uint32_t arm = FindQtaccelBest(tables.GetRow(0), world.GetActions()).action;
        m_run.SetMetric("chosen_arm", arm);
        m_run.AddFinding(
            "Chosen arm",
            Concat(arm, GetJudge(0).IsOptimal(0, arm) ? ", the" : ", not the", " best"));
        m_run.AddPlot({"Q value of each arm", "q-table.csv", "action", {"q"}, Plot::Style::BARS});
        return;
    }

    CsvWriter& csv = m_run.AddTable("policy.csv", {"x", "y", "value", "move"});
    for (uint32_t y = 0; y < world.GetHeight(); ++y)
    {
        for (uint32_t x = 0; x < world.GetWidth(); ++x)
        {
            const auto best =
                FindQtaccelBest(tables.GetRow(world.GetState(x, y)), world.GetActions());
            const double value = design.settings.format.ToDouble(best.q);
            if (grid == nullptr)
            {
                csv.AddRow(x, y, value, best.action);
            }
            else if (grid->GetCell(x, y) == QtaccelGrid::FREE)
            {
                csv.AddRow(x, y, value, GetQtaccelHeading(best.action, world.GetActions()).arrow);
            }
            else if (grid->GetCell(x, y) == QtaccelGrid::GOAL)
            {
                csv.AddRow(x, y, world.GetGridRewards().goal, "G");
            }
        }
    }
    m_run.AddPlot(
        {"Policy and value", "policy.csv", "x", {"y", "value", "move"}, Plot::Style::GRID});
}

} // namespace ns3::innet
