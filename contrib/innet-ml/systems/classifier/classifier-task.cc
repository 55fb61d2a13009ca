// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-task.h"

#include "classifier-samples.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace ns3::innet::classifier
{
namespace
{

using Words = std::vector<std::string>;

constexpr uint32_t DEFAULT_FLOW_PACKETS = 4;
constexpr size_t RUN_DIGEST_BYTES = 44;

Words
ReadList(const char* flag,
         const std::string& list,
         std::optional<size_t> wanted,
         const Words& known)
{
    Words words = SplitList(list, known);
    if (std::set(words.begin(), words.end()).size() != words.size())
    {
        throw InputError(Concat(flag, ": a name is there twice"));
    }
    if (!words.empty() && words.size() != wanted.value_or(words.size()))
    {
        throw InputError(Concat(flag,
                                ": the model has ",
                                *wanted,
                                ", but the list has ",
                                words.size(),
                                words.size() > *wanted ? "; a comma in a name is \\," : ""));
    }
    return words;
}

/// @return those of @p names that the switch can compute
Features
FindKnown(const Words& names)
{
    Features known;
    for (const std::string& name : names)
    {
        known.insert(known.end(), FindFeature(name) != nullptr ? 1 : 0, FindFeature(name));
    }
    return known;
}

bool
HasFlowFeatures(const Features& features)
{
    return std::any_of(features.begin(), features.end(), [](const Feature* feature) {
        return feature->source == Feature::FLOW;
    });
}

class TaskLoader
{
  public:
    explicit TaskLoader(const Options& options)
        : m_options(options)
    {
    }

    Task Load()
    {
        if (!m_options.model.empty())
        {
            m_task.model = ml::ReadModel(m_options.model);
            Notice(m_task.model->notices);
            TakeMissingFlag();
        }
        // A run writes features.csv from the packets' passes, so no digest need hold them all.
        m_task.mostDigestBytes = m_options.willRun ? RUN_DIGEST_BYTES : SIZE_MAX;
        m_task.scoreBits = m_options.scoreBits;
        if (m_task.scoreBits.value_or(16) % 16 != 0)
        {
            throw InputError("--score-bits: expected 16 or 32");
        }
        ChooseFeatures();
        ChooseFlows();
        OpenCapture();
        if (m_task.model)
        {
            ReadSamples();
            SettleMissing();
            NameClasses();
            m_task.treatments = ReadTreatments(m_options, m_task);
        }
        return std::move(m_task);
    }

  private:
    void Notice(const Words& notices)
    {
        m_task.notices.insert(m_task.notices.end(), notices.begin(), notices.end());
    }

    /// @return the features of a model that --features does not name, if the switch computes them
    Features GuessFeatures()
    {
        const ml::Model& model = *m_task.model;
        const bool hasSamples = !m_options.samples.empty();
        if (m_options.replay.empty() && hasSamples)
        {
            return {};
        }
        const Words names = hasSamples && model.featureNames.empty()
                                ? CsvReader(m_options.samples, {}, CsvHeader::OPTIONAL).GetHeader()
                                : model.featureNames;
        if (Features known = FindKnown(names); known.size() == model.features)
        {
            return known;
        }
        if (Features usual = GetDefaultFeatures(); names.empty() && usual.size() == model.features)
        {
            Notice({"no --features: the model's inputs are taken to be the columns of "
                    "features.csv, in order"});
            return usual;
        }
        if (!m_options.replay.empty())
        {
            throw InputError(Concat("--features: name the model's ",
                                    model.features,
                                    " inputs, in order, from ",
                                    Join(ListFeatureNames(), ", ")));
        }
        return {};
    }

    void ChooseFeatures()
    {
        const std::optional<ml::Model>& model = m_task.model;
        Words& names = m_task.featureNames;
        names = ReadList("--features",
                         m_options.features,
                         model ? std::optional(model->features) : std::nullopt,
                         model ? model->featureNames : Words());
        Features& features = m_task.features;
        features =
            names.empty() ? (model ? GuessFeatures() : GetDefaultFeatures()) : FindKnown(names);
        const bool sendsSamples = m_options.replay.empty() && !m_options.samples.empty();
        if (features.size() < names.size() && !sendsSamples)
        {
            const std::string& odd = *std::find_if_not(names.begin(), names.end(), FindFeature);
            throw InputError(Concat("--features: a switch cannot compute ",
                                    Quote(odd),
                                    "; it can ",
                                    Join(ListFeatureNames(), ", ")));
        }
        if (const Features own = FindKnown(model ? model->featureNames : Words());
            own.size() == features.size() && !own.empty() && own != features)
        {
            throw InputError("--features: the model's file names its inputs otherwise: " +
                             Quote(Join(model->featureNames, ",")));
        }
        if (features.size() < names.size() ||
            (sendsSamples && m_options.willRun && HasFlowFeatures(features)))
        {
            Notice({"--features only picks the columns of --samples, which travel in a header of "
                    "their own"});
            features.clear();
        }
        if (features.empty() && !m_options.willRun)
        {
            Notice({"the switch reads the features from a datagram; with --features or --replay it "
                    "computes them from traffic"});
        }
        names = names.empty() && model ? model->featureNames : names;
        names.resize(features.empty() ? names.size() : features.size());
        for (size_t i = 0; i < features.size(); ++i)
        {
            names[i] = names[i].empty() ? features[i]->name : names[i];
            m_task.encodings.push_back({features[i]->width});
        }
    }

    void ChooseFlows()
    {
        FlowSettings& flows = m_task.flows;
        flows = {m_options.flowPackets.value_or(
                     HasFlowFeatures(m_task.features) ? DEFAULT_FLOW_PACKETS : 0),
                 m_options.flowSlots,
                 m_options.flowTimeout};
        if ((flows.slots & (flows.slots - 1)) != 0)
        {
            throw InputError(Concat("--flow-slots: ",
                                    flows.slots,
                                    " is not a power of two, as a hash's bits need"));
        }
        if (flows.packets > 0 &&
            (m_task.features.empty() || (m_options.willRun && m_options.replay.empty())))
        {
            throw InputError(
                m_task.features.empty()
                    ? "--flow-packets: samples have no flows; give --replay or --features"
                    : "--replay: a flow's features come from its packets, so a run needs a "
                      "capture, or else --samples");
        }
        constexpr Picoseconds CLOCK_SPAN = NANOSECOND << (32 + GAP_TICK_BITS);
        const bool keepsDuration = std::count(m_task.features.begin(),
                                              m_task.features.end(),
                                              FindFeature("duration_ticks")) > 0;
        if (keepsDuration && (flows.packets - 1) * (flows.timeout + MILLISECOND) >= CLOCK_SPAN)
        {
            throw InputError("--flow-timeout: so many packets so far apart could outlast "
                             "duration_ticks, which holds 73 minutes");
        }
    }

    void OpenCapture()
    {
        if (m_options.replay.empty())
        {
            if (!m_options.labels.empty())
            {
                throw InputError("--labels: they are those of a capture, so give --replay; samples "
                                 "have theirs in a column");
            }
            return;
        }
        m_task.capture = std::make_unique<CaptureStream>(m_options.replay);
        Notice(m_task.capture->GetNotices());
        if (!m_task.capture->GetNotices().empty()) // as of packets that were saved in part
        {
            RequireSavedHeaders(m_options.replay, m_task.features, m_task.flows);
        }
        if (!m_options.labels.empty())
        {
            m_task.labelsPath = m_options.labels;
            m_task.labels.emplace(m_options.labels, m_options.labelColumn, m_options.defaultLabel);
            m_task.labels->RequirePackets(m_task.capture->GetSize());
            Notice(m_task.labels->GetNotices());
        }
    }

    ml::SampleShape GetShape() const
    {
        const ml::Model& model = *m_task.model;
        ml::SampleShape shape{model.features,
                              model.classes,
                              {},
                              m_task.classNames,
                              model.layers.empty()};
        for (size_t i = 0; i < m_task.featureNames.size(); ++i)
        {
            const Feature* feature = m_task.features.empty() ? nullptr : m_task.features[i];
            Words names = feature != nullptr ? feature->ListNames() : Words();
            names.insert(names.begin(), m_task.featureNames[i]);
            names.push_back(names.front());
            shape.named.push_back({names, feature != nullptr ? feature->width : 0});
        }
        return shape;
    }

    Words ReadClassNames() const
    {
        const Words& own = m_task.model->classNames;
        Words known = m_task.labels ? m_task.labels->GetNames() : Words();
        known.insert(known.end(), own.begin(), own.end());
        Words names = ReadList("--classes", m_options.classes, m_task.model->classes, known);
        for (size_t i = 0; i < own.size(); ++i)
        {
            if (names.size() != own.size() ||
                (names[i] != own[i] && std::count(own.begin(), own.end(), names[i]) > 0))
            {
                throw InputError("--classes: the model's file has them in the order " +
                                 Quote(Join(own, ",")));
            }
        }
        return names;
    }

    void TakeMissingFlag()
    {
        ml::Model& model = *m_task.model;
        if (m_options.missing.empty())
        {
            return;
        }
        const std::optional<double> value = TryParseReal(m_options.missing);
        if (!value)
        {
            throw InputError("--missing: expected nan or a number, not " +
                             Quote(m_options.missing));
        }
        if (model.missing == ml::Model::MISSING_IS_UNKNOWN)
        {
            throw InputError("--missing: this is for trees whose file says where a missing value "
                             "goes, as XGBoost's and LightGBM's do");
        }
        model.SetMissing(*value);
    }

    /// Refuses to guess which value a model takes for missing, unless its samples show it.
    void SettleMissing()
    {
        const ml::Model& model = *m_task.model;
        if (model.missing != ml::Model::MISSING_WAS_SEEN || m_hasHoles)
        {
            return;
        }
        if (m_task.features.empty() && m_options.samples.empty())
        {
            Notice({"no --missing: the model was trained with missing values, and the switch takes "
                    "only NaN for one"});
            return;
        }
        throw InputError("--missing: " + Quote(model.source) +
                         " was trained with missing values, and does not say what stood for them; "
                         "give --missing=0 after missing=0, zero_as_missing or a sparse matrix, "
                         "another number, or --missing=nan");
    }

    ml::Samples ReadTable(const std::string& path)
    {
        ml::Samples samples = ml::ReadSamples(path, GetShape());
        for (size_t feature = 0; feature < m_task.model->features; ++feature)
        {
            const auto hole =
                std::find_if(samples.rows.begin(), samples.rows.end(), [&](const auto& row) {
                    return std::isnan(row[feature]);
                });
            m_hasHoles = m_hasHoles || hole != samples.rows.end();
            if (hole != samples.rows.end() && !m_task.model->TakesMissing(feature))
            {
                throw InputError(path,
                                 samples.lines[hole - samples.rows.begin()],
                                 Concat("feature ",
                                        feature + 1,
                                        " is missing, and the model's file does not say where its "
                                        "trees send that; fill it in, or train behind an imputer"));
            }
        }
        return samples;
    }

    void ReadSamples()
    {
        const ml::Model& model = *m_task.model;
        m_task.classNames = m_options.classes.empty() ? model.classNames : ReadClassNames();
        const std::string& path =
            m_options.samples.empty() ? m_options.calibration : m_options.samples;
        ml::Samples& samples = m_task.samples;
        samples = path.empty() ? samples : ReadTable(path);
        Notice(samples.notice.empty() ? Words() : Words{samples.notice});
        const Rows apart = m_options.calibration.empty() || m_options.calibration == path
                               ? Rows()
                               : ReadTable(m_options.calibration).rows;
        if (path.empty() && m_task.capture && !model.layers.empty())
        {
            samples.rows = SampleCapture(*m_task.capture, m_task.features, m_task.flows);
        }
        const bool isDrawn = samples.rows.empty();
        if (isDrawn)
        {
            samples = DrawSamples(model, m_task.features, m_options.seed);
            NoticeRandomSamples();
        }
        if (m_task.features.empty())
        {
            // Trees lose nothing in a float, whatever the real samples will be.
            m_task.encodings = isDrawn && model.layers.empty()
                                   ? std::vector<Encoding>(model.features, {32, true})
                                   : ChooseEncodings(model, {&samples.rows, &apart});
        }
        const Rows& source = apart.empty() ? samples.rows : apart;
        for (size_t i = 0; i < source.size() && !model.layers.empty();
             i += 1 + source.size() / MAX_CALIBRATION)
        {
            m_task.calibration.push_back(source[i]);
        }
    }

    void NoticeRandomSamples()
    {
        if (!m_task.model->scales.empty())
        {
            Notice({"no --samples: the tables are made for random ones in the ranges of the "
                    "model's scaler"});
        }
        else if (!m_task.model->layers.empty())
        {
            Notice({Concat("no --samples: the tables are made for random whole numbers of ",
                           m_task.features.empty() ? "16 bits" : "each feature's width")});
        }
        else if (m_options.willRun && !m_task.capture)
        {
            Notice({"no --samples: sending seeded random ones"});
        }
    }

    void NameClasses()
    {
        Words& names = m_task.classNames;
        const bool isUnnamed = names.empty();
        names = isUnnamed ? m_task.samples.classNames : names;
        if (m_task.labels)
        {
            MatchLabelsToClasses(*m_task.labels);
        }
        if (isUnnamed && !names.empty())
        {
            DoubtSortedNames();
        }
        while (names.size() < m_task.model->classes)
        {
            names.push_back(Concat(names.size()));
        }
    }

    /// Sorting is LabelEncoder's way, but many train with 1 for "Attack", which sorts first.
    void DoubtSortedNames()
    {
        const Words& names = m_task.classNames;
        for (const auto& [flag, list] : {std::pair{"--drop", m_options.drop},
                                         {"--mark", m_options.mark},
                                         {"--report", m_options.report}})
        {
            for (const std::string& word : SplitList(list, names))
            {
                if (std::count(names.begin(), names.end(), word) > 0 ||
                    std::count(names.begin(), names.end(), word.substr(0, word.rfind(':'))) > 0)
                {
                    throw InputError(Concat(flag,
                                            ": the model's file only numbers its classes; name "
                                            "them with --classes, from class 0 upwards"));
                }
            }
        }
        Notice({"no --classes: the model's classes are taken to be the labels in sorted order, " +
                Quote(Join(names, ","))});
    }

    /// A file may have labels that the capture lacks, so one that is no class is refused when met.
    void MatchLabelsToClasses(const Labels& labels)
    {
        ml::Samples all{m_options.labels, {}, labels.GetLines(), {}, {}, {}};
        if (m_task.classNames.empty() && labels.GetNames().size() == m_task.model->classes)
        {
            ml::ResolveLabels(labels.GetNames(), GetShape(), all);
            m_task.classNames = all.classNames;
        }
        const ml::SampleShape shape = GetShape();
        for (const std::string& name : labels.GetNames())
        {
            ml::Samples one{"", {}, {0}, {}, {}, {}};
            try
            {
                ml::ResolveLabels({name}, shape, one);
                m_task.classOfLabel.emplace_back(one.labels[0]);
            }
            catch (const InputError&)
            {
                m_task.classOfLabel.emplace_back();
            }
        }
    }

    const Options& m_options;
    Task m_task;
    bool m_hasHoles = false; // whether a sample has a NaN
};

} // namespace

size_t
Task::FindClass(size_t index) const
{
    if (!classOfLabel[index])
    {
        throw InputError(labelsPath,
                         labels->GetLines()[index],
                         Concat("label ",
                                Quote(labels->GetNames()[index]),
                                " is none of the model's classes, ",
                                Quote(Join(classNames, ", ")),
                                "; --classes names them, and --label-column picks other labels"));
    }
    return *classOfLabel[index];
}

Task
LoadTask(const Options& options)
{
    return TaskLoader(options).Load();
}

} // namespace ns3::innet::classifier
