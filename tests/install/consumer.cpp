// Estimates a model with the installed library, and checks that predicting gives its log likelihood back.
#include <cmath>
#include <iostream>
#include <logsum/logsum.hpp>

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "Usage: consumer MODEL\n";
    return 2;
  }
  try {
    const logsum::Model model = logsum::read_model(arguments[1]);
    const logsum::Table table = logsum::read_data(model);
    const logsum::Results results = logsum::estimate(model, table);
    const logsum::Prediction prediction = logsum::predict(results, table);
    std::cout << results.parameters.size() << " parameters, log likelihood " << results.log_likelihood << '\n';
    return results.converged && std::abs(prediction.log_likelihood / results.log_likelihood - 1) < 1e-9 ? 0 : 3;
  } catch (const logsum::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
