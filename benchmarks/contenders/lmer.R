# Argument: a formula whose group terms are intercepts.
# Saves lmer's estimates under bayesmake's names, and prints the seconds of the fit.
suppressMessages(library(lme4))
rows <- read.csv("data.csv", stringsAsFactors = TRUE)
formula <- as.formula(commandArgs(trailingOnly = TRUE))
spent <- system.time(fit <- suppressWarnings(lmer(formula, rows)))

fixed <- coef(summary(fit))
spreads <- as.data.frame(VarCorr(fit))
estimates <- data.frame(
  mean = c(fixed[, "Estimate"], spreads$sdcor),
  sd = c(fixed[, "Std. Error"], rep(NA, nrow(spreads))),
  mcse_mean = 0,
  row.names = c(
    ifelse(rownames(fixed) == "(Intercept)", "intercept", sprintf("b[%s]", rownames(fixed))),
    ifelse(spreads$grp == "Residual", "sigma", sprintf("sd[%s,intercept]", spreads$grp))
  )
)
write.csv(estimates, "theirs.csv")
cat(spent[["elapsed"]], "\n")
