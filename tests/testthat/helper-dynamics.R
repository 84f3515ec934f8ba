# Noisy linear differential equations, read at `times` in each series. `arcs` is cause by effect.
linear_courses <- function(arcs, series = 8, times = 0:11 / 2, noise = 0.02, seed = 1) {
  withr::local_seed(seed)
  state <- matrix(rnorm(series * ncol(arcs)), series, dimnames = list(NULL, colnames(arcs)))
  tick <- 0.05
  now <- 0
  frames <- lapply(times, function(time) {
    while (now < time - tick / 2) {
      state <<- state + tick * (state %*% arcs - state) + 0.2 * sqrt(tick) * rnorm(length(state))
      now <<- now + tick
    }
    data.frame(series = seq_len(series), time = time, state + noise * rnorm(length(state)))
  })
  courses <- do.call(rbind, frames)
  courses[order(courses$series, courses$time), ]
}

# a and b form a negative feedback loop, b drives c, and d and e stand apart.
feedback_arcs <- function() {
  arcs <- matrix(0, 5, 5, dimnames = list(letters[1:5], letters[1:5]))
  arcs[cbind(c("a", "b", "b"), c("b", "a", "c"))] <- c(1, -1, 1)
  arcs
}

# The nodes at each time that has `lags` earlier ones, and at those.
lagged_by_hand <- function(courses, lags) {
  values <- as.matrix(courses[-(1:2)])
  rows <- which(stats::ave(courses$time, courses$series, FUN = rank) > lags)
  list(now = values[rows, ], before = lapply(seq_len(lags), function(lag) values[rows - lag, ]))
}

quick_dynamics <- function(x, ...) {
  learn_dynamics(x, ..., validation = "none", permutations = 0, seed = 1)
}

arc_names <- function(fit) with(as.data.frame(fit), sort(paste0(from, to)))

# Two proteins in a 6 x 4 x 2 box whose left and right halves differ, as an array with named axes.
box_maps <- function(seed = 1) {
  withr::local_seed(seed)
  maps <- array(stats::runif(48 * 30, 0.95, 1.05), c(6, 4, 2, 5, 3, 2), list(
    x = NULL, y = NULL, z = NULL, time = paste0(0:4 * 20, "s"), cell = NULL, protein = c("p", "q")
  ))
  maps[1:3, , , , , ] <- maps[1:3, , , , , ] * rep(stats::runif(30, 2, 3), each = 24)
  maps
}

box_sheet <- function() {
  expand.grid(time = paste0(0:4 * 20, "s"), cell = 1:3, protein = c("p", "q"))
}
