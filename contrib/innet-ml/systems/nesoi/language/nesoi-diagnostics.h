// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_DIAGNOSTICS_H
#define NESOI_DIAGNOSTICS_H

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet::nesoi
{

/// One text of a program.
struct SourceFile
{
    std::string name; ///< As messages show it
    std::string text; ///< UTF-8
};

/// A place in a program.
struct Location
{
    uint32_t file = 0;   ///< Index into the program's source files
    uint32_t offset = 0; ///< Bytes from the start of that file
};

/// Collects the errors of one compilation, so that a run reports several.
class Diagnostics
{
  public:
    static constexpr size_t MAX_ERRORS = 20; ///< Later errors are mostly echoes of earlier ones

    /// Records an error. One that is already recorded, or comes after MAX_ERRORS, is left out.
    void Error(Location at, const std::string& message);

    /// @return whether there is no error
    bool Ok() const
    {
        return m_errors.empty();
    }

    /// @return whether further errors would be left out, so that a pass may stop
    bool Full() const
    {
        return m_errors.size() >= MAX_ERRORS;
    }

    /// @return each error as "file:line:column: message", its source line and a caret
    std::string Format(const std::vector<SourceFile>& sources) const;

  private:
    /// A recorded error.
    struct Entry
    {
        Location at;         ///< Where
        std::string message; ///< What
    };

    std::vector<Entry> m_errors; ///< In the order found
};

/// @return @p text in single quotes, shortened if it is long
std::string Quoted(const std::string& text);

} // namespace ns3::innet::nesoi

#endif // NESOI_DIAGNOSTICS_H
