# Ten years of forecasts of the weekly CO2 readings at Mauna Loa (Keeling and Whorf), made every 13 weeks.
title: Backtest of two CO2 forecasts
task: regression
datasets:
  mauna_loa: {path: forecasts.csv, id: date, target: co2, time: date}
models:
  last_year:
    predicted: last_year_q50
    quantiles: {0.1: last_year_q10, 0.5: last_year_q50, 0.9: last_year_q90}
  seasonal_trend:
    predicted: seasonal_trend_q50
    quantiles: {0.1: seasonal_trend_q10, 0.5: seasonal_trend_q50, 0.9: seasonal_trend_q90}
validation: {scheme: rolling, split: cutoff}
metrics: [mae, pinball, coverage, bias]
slices: [horizon, {column: date, every: year}]
