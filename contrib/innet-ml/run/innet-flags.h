// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FLAGS_H
#define INNET_FLAGS_H

#include "ns3/innet-document.h"

#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ns3
{
class DataRate;
class Time;
} // namespace ns3

namespace ns3::innet
{

/// How a flag's text is read. Sweeps take ranges over the kinds from INTEGER to DURATION.
enum class FlagKind
{
    BOOLEAN,
    INTEGER,
    REAL,
    BYTES,
    RATE,
    DURATION,
    CHOICE,
    TEXT,
    INPUT, ///< Text that may name a file or folder which the run reads.
};

/// @return The kind's name in lower case, as --list-flags prints it.
std::string ToString(FlagKind kind);

/// @return The one of @p choices that @p text spells, in any letter case or form of a number.
std::string FindChoice(const std::string& text, const std::vector<std::string>& choices);

/// @return What a flag with this kind and default means without a value, if it may stand so.
std::optional<std::string> GetBareValue(const std::string& kind, const std::string& byDefault);

/// One command-line flag, bound to a variable.
class Flag
{
  public:
    /// Bounds a number or quantity, in its base unit: bytes, bits per second or picoseconds.
    Flag& Range(double least, double most);

    /// Bounds it from below.
    Flag& AtLeast(double least);

    /// Marks a flag that says where output goes, not what is computed: it is not a parameter.
    Flag& Transient();

    FlagKind GetKind() const; ///< @return How its text is read.

    /// @return The variable's value now: a number, a Boolean, or text that Set reads back.
    Document GetValue() const;

    /// Reads @p text into the variable. Throws an InputError that names the flag.
    void Set(const std::string& text);

  private:
    friend class Flags;

    std::string m_name;                                     ///< Without dashes.
    std::string m_help;                                     ///< One line.
    FlagKind m_kind = FlagKind::TEXT;                       ///< How its text is read.
    std::vector<std::string> m_choices;                     ///< For CHOICE.
    double m_least = std::numeric_limits<double>::lowest(); ///< Lower bound.
    double m_most = std::numeric_limits<double>::max();     ///< Upper bound.
    bool m_transient = false;                     ///< Whether it is left out of parameters.
    bool m_mayBeAuto = false;                     ///< Whether it takes "auto".
    bool m_given = false;                         ///< Whether it was given any value.
    bool m_changed = false;                       ///< Whether it was given a non-default value.
    std::string m_default;                        ///< The value when it was declared.
    std::function<Document()> m_load;             ///< The variable in base units; null if "auto".
    std::function<void(const Document&)> m_store; ///< The inverse.
};

/**
 * A program's flags. They are written and listed as ns3::CommandLine's are, but read strictly:
 * 1e6 is a million, 10x is an error, and quantities carry units. A variable's value when it is
 * added is the flag's default; it must outlive the parsing and any GetValue.
 *
 * @code
 * flags.Add("workers", "Hosts in the job", workers).Range(1, 64);
 * flags.Add("timeout", "Wait before a resend", timeout); // std::optional<Time>: takes "auto"
 * flags.AddChoice("dtype", "Element type", type, {{"int32", INT32}, {"uint32", UINT32}});
 * @endcode
 */
class Flags
{
  public:
    /// Adds a bool, a number, a std::string, a Time, a DataRate, or a std::optional of one.
    template <typename T>
    Flag& Add(const std::string& name, const std::string& help, T& variable)
    {
        return Bind(name, help, KindOf(static_cast<T*>(nullptr)), variable);
    }

    /// Adds a size, such as 64MiB, held in an integer.
    template <typename T>
    Flag& AddBytes(const std::string& name, const std::string& help, T& variable)
    {
        return Bind(name, help, FlagKind::BYTES, variable);
    }

    /// Adds a time held in Picoseconds.
    template <typename T>
    Flag& AddDuration(const std::string& name, const std::string& help, T& variable)
    {
        return Bind(name, help, FlagKind::DURATION, variable);
    }

    /// Adds a rate held in an integer, as bits per second.
    template <typename T>
    Flag& AddRate(const std::string& name, const std::string& help, T& variable)
    {
        return Bind(name, help, FlagKind::RATE, variable);
    }

    /// Adds a number from 0 to 1.
    Flag& AddProbability(const std::string& name, const std::string& help, double& variable);

    /// Adds text that may name a file or folder to read, so that a sweep notices if it changes.
    Flag& AddInput(const std::string& name, const std::string& help, std::string& variable);

    /// Adds one of some words. The help gets the list.
    Flag& AddChoice(const std::string& name,
                    const std::string& help,
                    std::string& variable,
                    const std::vector<std::string>& choices);

    /// Adds one of some words, each of which stands for a value of an enumeration.
    template <typename Enum, std::enable_if_t<std::is_enum_v<Enum>, int> = 0>
    Flag& AddChoice(const std::string& name,
                    const std::string& help,
                    Enum& variable,
                    const std::vector<std::pair<std::string, Enum>>& choices)
    {
        std::vector<std::string> words;
        std::vector<int> values;
        for (const auto& [word, value] : choices)
        {
            words.push_back(word);
            values.push_back(static_cast<int>(value));
        }
        return AddEnumeration(
            name,
            help,
            words,
            values,
            [&variable] { return static_cast<int>(variable); },
            [&variable](int value) { variable = static_cast<Enum>(value); });
    }

    /// @return The flag of that name, or null.
    Flag* Find(const std::string& name);

    /// @return Whether the flag was given, on the command line or in a file.
    bool IsGiven(const std::string& name) const;

    /// @return Whether the flag was given a value other than its default.
    bool IsChanged(const std::string& name) const;

    /**
     * Reads "--name=value", "--name value" and, for Booleans, "--name".
     * @return The words that are not these flags, in order, for the caller to use or refuse.
     */
    std::vector<std::string> ParseKnown(const std::vector<std::string>& words);

    /// As ParseKnown, but refuses an unknown flag. @return The words that are not flags.
    std::vector<std::string> Parse(const std::vector<std::string>& words);

    /// Throws the InputError for an unknown flag, with the nearest of these and of @p others.
    [[noreturn]] void RefuseUnknown(const std::string& word,
                                    std::vector<std::string> others = {}) const;

    /// @return A line a flag, as ns3::CommandLine prints them: name, help and [default].
    std::string FormatHelp() const;

    /// @return Name to value, for each flag that is not transient.
    Document GetValues() const;

    /// @return A list with each flag's name, kind, help, default, choices and transience.
    Document Describe() const;

  private:
    using Load = std::function<Document()>;
    using Store = std::function<void(const Document&)>;

    template <typename T>
    static constexpr FlagKind KindOf(T* /* tag */)
    {
        if constexpr (std::is_same_v<T, bool>)
        {
            return FlagKind::BOOLEAN;
        }
        else if constexpr (std::is_arithmetic_v<T>)
        {
            return std::is_integral_v<T> ? FlagKind::INTEGER : FlagKind::REAL;
        }
        else if constexpr (std::is_same_v<T, Time>)
        {
            return FlagKind::DURATION;
        }
        else
        {
            return std::is_same_v<T, DataRate> ? FlagKind::RATE : FlagKind::TEXT;
        }
    }

    template <typename T>
    static constexpr FlagKind KindOf(std::optional<T>* /* tag */)
    {
        return KindOf(static_cast<T*>(nullptr));
    }

    template <typename T>
    static Document Pack(const T& value)
    {
        return Document(value);
    }

    template <typename T>
    static Document Pack(const std::optional<T>& value)
    {
        return value ? Pack(*value) : Document();
    }

    static Document Pack(const Time& value);
    static Document Pack(const DataRate& value);

    template <typename T>
    static void Unpack(const Document& value, T& variable)
    {
        if constexpr (std::is_same_v<T, bool>)
        {
            variable = value.AsBool();
        }
        else if constexpr (std::is_unsigned_v<T>)
        {
            variable = static_cast<T>(value.AsUnsigned(std::numeric_limits<T>::max()));
        }
        else if constexpr (std::is_integral_v<T>)
        {
            variable = static_cast<T>(
                value.AsInteger(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
        }
        else if constexpr (std::is_floating_point_v<T>)
        {
            variable = static_cast<T>(value.AsReal());
        }
        else
        {
            variable = value.AsText();
        }
    }

    template <typename T>
    static void Unpack(const Document& value, std::optional<T>& variable)
    {
        variable.reset();
        if (!value.IsNull())
        {
            Unpack(value, variable.emplace());
        }
    }

    static void Unpack(const Document& value, Time& variable);
    static void Unpack(const Document& value, DataRate& variable);

    template <typename T>
    Flag& Bind(const std::string& name, const std::string& help, FlagKind kind, T& variable)
    {
        Flag& flag = Declare(
            name,
            help,
            kind,
            [&variable] { return Pack(variable); },
            [&variable](const Document& value) { Unpack(value, variable); });
        flag.m_mayBeAuto = Pack(T{}).IsNull();
        return flag;
    }

    Flag& Declare(const std::string& name,
                  const std::string& help,
                  FlagKind kind,
                  Load load,
                  Store store);
    Flag& AddEnumeration(const std::string& name,
                         const std::string& help,
                         const std::vector<std::string>& words,
                         const std::vector<int>& values,
                         const std::function<int()>& load,
                         const std::function<void(int)>& store);

    std::list<Flag> m_flags; ///< In the order added; a list, so that references stay valid.
};

} // namespace ns3::innet

#endif // INNET_FLAGS_H
