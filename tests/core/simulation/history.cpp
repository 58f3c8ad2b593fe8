#include "core/simulation/history.hpp"

namespace order_proxy::simulation {

Row* Dossier::existing_row(const Owner& owner) {
  const auto found =
      std::ranges::find_if(rows, [&](const Row& row) { return row.exists && row.belongs_to(owner); });
  return found == rows.end() ? nullptr : &*found;
}

bool Dossier::cancel_was_asked(const Row& row) const {
  return std::ranges::any_of(asks, [&](const Ask* ask) {
    return ask->request->kind == Request::Kind::cancel && row.belongs_to(ask->owner) &&
           ask->ended >= row.post->intent.written;
  });
}

Dossier& History::dossier(const Reference& reference) {
  return dossiers.at(std::stoul(reference.text.substr(reference.text.find('-') + 1)));
}

Reference reference_of(int number, int spelling) {
  const std::string digits = std::to_string(number);
  return {spelling == 0 ? "po-" + digits : spelling == 1 ? "PO-" + digits : " po-" + digits + " "};
}

}  // namespace order_proxy::simulation
