# Arguments: formula, family, chains, warm-up steps, draws.
# Saves the draws under bayesmake's names, and prints the CPU seconds of the fit.
suppressMessages(library(rstanarm))
given <- commandArgs(trailingOnly = TRUE)
formula <- as.formula(given[1])
family <- c(normal = "gaussian", binomial = "binomial", poisson = "poisson")[[given[2]]]
steps <- as.integer(given[3:5])
rows <- read.csv("data.csv")
fitter <- if (is.null(lme4::findbars(formula))) stan_glm else stan_glmer
has_several_predictors <- ncol(model.matrix(lme4::nobars(formula), rows)) > 2

spent <- system.time(fit <- suppressWarnings(fitter(
  formula, data = rows, family = family, QR = has_several_predictors, adapt_delta = 0.8,
  chains = steps[1], warmup = steps[2], iter = steps[2] + steps[3],
  cores = 1, seed = 1, refresh = 0
)))

chains <- as.array(fit)
draws <- list()
for (name in dimnames(chains)[[3]]) {
  values <- c(chains[, , name])
  plain <- gsub("(Intercept)", "intercept", name, fixed = TRUE)
  variance <- regmatches(plain, regexec("^Sigma\\[(.*):(.*),\\2\\]$", plain, perl = TRUE))[[1]]
  if (length(variance)) {
    draws[[sprintf("sd[%s,%s]", variance[2], variance[3])]] <- sqrt(values)
  } else if (plain %in% c("intercept", "sigma")) {
    draws[[plain]] <- values
  } else if (name %in% names(fixef(fit))) {
    draws[[sprintf("b[%s]", name)]] <- values
  }
}
write.csv(data.frame(draws, check.names = FALSE), "rstanarm.csv", row.names = FALSE)
cat(spent[["user.self"]] + spent[["sys.self"]], "\n")
