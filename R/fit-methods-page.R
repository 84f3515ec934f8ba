#' How the networks are learned
#'
#' The default method of [pdabc()] first tests what each agent did to each marker (see
#' [pdabc_designs]). It then looks for the network that best explains both those responses and how
#' the markers vary together from cell to cell. The first three sections say how to read the
#' result; the rest give the statistics.
#'
#' A *link* joins two markers. An *arc* is a link with a direction, and a marker's *parents* are
#' those whose arcs point to it. A *shift* is the difference between a condition and its control,
#' and a *response* is a significant shift.
#'
#' @section When to believe an arc:
#' * **`strength`** is the probability that a repeat of the study selects the link, averaged over
#'   independent searches, and multiplied by the estimated share of the study's links that hold up
#'   unless an intervention confirms this one. The repeat has new donors only if you gave `donor`.
#' * **`resolved`** says that the data show the direction, and **`evidence`** how. An unresolved
#'   link is listed the way that fits best, and is no claim about cause and effect.
#'     + `"intervention"`: `to` responded to the **`agent`**, which acts on `from`, or further
#'       upstream by a path through this arc.
#'     + `"prior"`: you required the arc, or ruled out its reverse.
#'     + `"pattern"`: no other direction fits, as when two unrelated markers both go with a third,
#'       and so must be its causes. Latent factors and loops can imitate this, so it counts only
#'       where none was found.
#' * **`direction`** is 0.85 or more for a resolved arc. Below that it only says which way the data
#'   lean, and is no probability.
#' * **`effect`** is how far `to` moves from cell to cell, in standard deviations, for one of
#'   `from`. It is near zero for an arc that shows only in responses, whose **`sign`** then comes
#'   from those. Such an arc is only as good as the agent is specific, and about one response in
#'   twenty is a false discovery: [check_network()] lists these arcs.
#' * **`feedback`** marks one arc of each loop. The data cannot say which one closes it, so the mark
#'   goes to an inhibition, or to the arc that returns to the marker with the most children.
#'
#' A missing link may just be weak; the printed fit gives the weakest that your cells could show.
#' [validate_network()] says whether the network predicts experiments that it has not seen.
#'
#' @section What the default assumes:
#' * **A response belongs to the declared target,** unless another effective agent of that target
#'   contradicts it. A mislabelled or unspecific agent without such a sibling gives false arcs.
#' * **Direct means among the measured markers.** An arc may pass through proteins that you did not
#'   measure. An antibody that cross-reacts with a drug's target looks like its substrate.
#' * **Few latent causes.** Cell size and up to three states of the whole cell are estimated. An
#'   unmeasured kinase is recognised if it has three measured substrates, or if agents show that
#'   neither of two substrates moves the other; otherwise they come out linked, but unresolved.
#'   Give cell types and donors as `strata` and `donor`.
#' * **Loops damp.** One that amplifies is seldom found. Two markers get an arc each way only if a
#'   response shows one of them, and the other has a response or the opposite sign.
#' * **No exact cancellation.** Where two paths between markers nearly cancel, a sparser network
#'   fits as well as the true one, and is preferred.
#' * **Markers are no near copies.** Those that correlate at about 0.95 stand in for one another.
#'
#' @section What each argument changes:
#' | Argument | Give it to | Without it |
#' |---|---|---|
#' | `targets` | Direct links by what the drugs did | Shifts are ignored; few arcs are resolved |
#' | `reference` | Name the control | It is guessed, and the fit says how |
#' | `strata` | Adjust for cell types or plates | Markers bright in one type seem linked |
#' | `donor` | Get support that holds over donors | One donor's cells can carry a link |
#' | `covariates` | Adjust for a measured nuisance | Size and state are estimated |
#' | `by` | Get a network for each group | All groups share one |
#' | `prior` | Require, forbid or favour arcs | The cells alone decide |
#'
#' `score` and `control` change only the graphs that the searches start from, and seldom need
#' setting. The methods `"pooled"` and `"published"` have no model of measurement, so they take
#' cell size and noise for links. Use them to compare with other programs, or with the paper.
#'
#' @section The model:
#' Measurements get one estimator, whatever their number and values. A factor that is named in
#' `markers` counts as an ordinal measurement; unordered levels are ordered by the data, and their
#' arcs have no sign. The model is a linear structural equation model (SEM) with measurement
#' error, latent factors and cycles (Bollen 1989; Hyttinen et al. 2012). A cell's activities
#' \eqn{z} and measurements \eqn{x} are
#' \deqn{z = zB + e, \qquad x = z + hL' + m,}{z = z B + e,  x = z + h L' + m,}
#' so that, with \eqn{A = (I - B)^{-1}}{A = inverse(I - B)}, the covariance within a sample is
#' \deqn{\Sigma = A' \Omega A + LL' + \Psi.}{Sigma = A' Omega A + L L' + Psi.}
#' \eqn{B} holds the directed edges. \eqn{\Omega}{Omega} is the covariance of the disturbances
#' \eqn{e}, and has a bidirected edge for each latent confounder. \eqn{L} holds the loadings on cell
#' size and states, and the diagonal \eqn{\Psi}{Psi} the measurement error, of which counting noise
#' is known from the counts.
#'
#' The search minimises
#' \deqn{\frac{n}{2}\left(\log|\Sigma| + \mathrm{tr}\,\Sigma^{-1}S\right)
#'   - \sum_{k,j} w_k \log p(\delta_{kj} \mid \mathrm{parents}) + \mathrm{penalties}.}{
#'   n / 2 (log det Sigma + tr(inverse(Sigma) S))
#'   - sum_kj w_k log p(delta_kj | parents) + penalties.}
#'
#' **Covariance.** \eqn{S} is the correlation within samples of \eqn{p} markers in \eqn{N} cells.
#' The likelihood is tempered by an effective sample size \eqn{n}, which the printed fit gives:
#' \deqn{1 / n = 1 / N + c \sqrt{M}, \qquad \lambda = \max(\lambda_0, \tau n / N), \qquad
#'   \tau = \log(p^2 / 2) + \tau_0.}{
#'   1 / n = 1 / N + c sqrt(M),  lambda = max(lambda0, tau n / N),  tau = log(p^2 / 2) + tau0.}
#' \eqn{M} is the mean fraction of a marker's residual variance that a quadratic term and one slope
#' per condition explain beyond chance, times the mean \eqn{R^2} of the linear regressions.
#' \eqn{\lambda}{lambda} is the base penalty of an edge. \eqn{c}, \eqn{\lambda_0}{lambda0} and
#' \eqn{\tau_0}{tau0} are `misfit_weight`, `edge_penalty` and `multiple_testing_margin`. Let
#' \eqn{\phi}{phi} be the deviance per degree of freedom of a first greedy fit. If
#' \eqn{\phi\tau / \lambda}{phi tau / lambda} exceeds `min_overdispersion`, \eqn{n} is divided by
#' it while \eqn{\lambda}{lambda} stays, as in quasi-likelihood (Wedderburn 1974).
#'
#' **Responses.** The shift of marker \eqn{j} in contrast \eqn{k}, with standard error
#' \eqn{s_{kj}}{s_kj}, follows its parents' activities or comes by a direct arc with a free slope:
#' \deqn{p(\delta_{kj} \mid \mathrm{parents}) = (1 - \pi)\,
#'   t_4\Big(\sum_i B_{ij} a_{ki},\; s_{kj}^2 + \sum_i (\kappa B_{ij} a_{ki})^2\Big)
#'   + \pi\, t_4(0,\; s_{kj}^2 + \rho^2).}{
#'   p(delta_kj | parents) = (1 - pi) t4(sum_i B_ij a_ki, s_kj^2 + sum_i (kappa B_ij a_ki)^2)
#'   + pi t4(0, s_kj^2 + rho^2).}
#' \eqn{t_4}{t4} is Student's density with 4 degrees of freedom, by location and squared scale.
#' \eqn{a_{ki}}{a_ki} is the shrunken shift of parent \eqn{i}, whose own variance is added to the
#' scale. For the agent's target it is a mixture of that and a shift with the declared sign, since
#' activity need not show in the level. \eqn{\rho}{rho} is the response scale,
#' \eqn{\kappa}{kappa} is `slope_relative_sd`, and \eqn{\pi}{pi} is `direct_probability`.
#' The weight \eqn{w_k} is \eqn{1 / \sqrt{m}}{1 / sqrt(m)} for \eqn{m} effective contrasts with the
#' same targets.
#'
#' **Penalties.** Each edge and each loading on a state costs \eqn{\lambda}{lambda}, and the size
#' factor its Occam factor. An edge costs less if the `prior` favours it, or if its markers depend
#' on each other nonlinearly or in one condition only. The table below has the other terms.
#' Neighbouring masses whose dependence spillover explains can have no directed edge. Coefficients
#' have standard normal priors, and the log variances and size loadings hierarchical ones.
#'
#' **The network** is the directed edges with a strength of at least 0.5, the paths to responses,
#' and a direct arc for each response that no path explains. A path runs through markers that moved,
#' and each step must transmit `mediated_fraction` of the shift. The false discovery rate has paid
#' the penalty of a direct arc. If nothing tells which of an agent's targets acts, each gets an
#' unresolved arc. A response has no arc if its agent's target is `NA` (name it, with
#' `measured = FALSE`), or if the `prior` or `max_parents` allows none.
#'
#' **Strength.** An edge with penalty \eqn{\lambda}{lambda} whose removal raises the objective by
#' \eqn{d} is selected in a repeat with probability
#' \eqn{\Phi(\sqrt{2(d + \lambda)} - \sqrt{2\lambda})}{Phi(sqrt(2 (d + lambda)) - sqrt(2 lambda))}.
#' For a response it is \eqn{\Phi(|t| - t_0)}{Phi(|t| - t0)}, with \eqn{t_0}{t0} the critical value,
#' and with `donor` the slope over donors must pass likewise. A link is *tested* if both its ends
#' were perturbed effectively, and *holds up* if one moved the other, by a response or by a pooled
#' z-score above `nominal_z_score`. The share that hold up is estimated as (held + \eqn{a}) /
#' (tested + \eqn{a}), with \eqn{a} the `confirmed_pseudo_count`.
#'
#' @section The search:
#' 1. **Preprocessing.** Each marker is put on the scale, made from its ranks, on which all samples
#'    are normal and equally wide, so raw, log and arcsinh values give one network. Only bulk data,
#'    and linear data with almost no noise, keep their values or logs. Duplicate cells and events
#'    four standard deviations from the rest are dropped. Drift over a `Time` channel and
#'    covariates are regressed out, and so is the mean of the channels that are not learned, if
#'    nearly all markers rise with it. The covariance takes at most 64,000 cells, or 1,600 for each
#'    condition, and at most 24 million values.
#' 2. **Initial graphs.** Bee colonies search for the best graph under the Gaussian score. Others
#'    each search a subsample under K2, and vote in two groups.
#' 3. **Local search.** In the first graph, edges are added, removed, reversed and made bidirected,
#'    with as many factors as lower the objective. The first factor must load on four markers, since
#'    on fewer it cannot be told from edges. Then each edge in turn is removed or reversed, and the
#'    graph rebuilt around it, and two more searches start from the votes, unless the graph has
#'    over three parents a marker. Edges of dense families, and searches that start far above the
#'    first, get no such perturbations. The best search gives the network. It is a local optimum,
#'    and can depend on the alphabetical order of the markers.
#' 4. **Wide panels.** Markers that correlate with no other are left out of the search. Above 22 of
#'    the rest, one neighbourhood is searched at a time. Above 100 there is one search, and factors
#'    are estimated first. Each must then load on about a quarter of the markers: a smaller
#'    programme, such as the cell cycle among thousands of genes, comes out as a cluster of
#'    unresolved links unless its score is in `covariates`.
#'
#' @section Tuning constants:
#' A nat is a unit of natural log-likelihood. SD is the standard deviation of cells within a sample,
#' and the response scale is the root mean square of the study's significant shifts.
#'
#' ```{r echo = FALSE, results = "asis"}
#' source("tools/options-table.R")
#' ```
#'
#' The constants were chosen on simulated pathways. The data of Sachs, Orton, Lun, Frangieh,
#' Papalexi and Bosdriesz were consulted in the design, so results on them flatter it. On fresh
#' simulations, tempering matters most, then bidirected edges and the slopes' deviation. Three terms
#' pay only elsewhere: `hub_weight` on screens, `cancellation_penalty` on independent regulators,
#' and `inactive_target_penalty` on Sachs.
#'
#' @section Discrete tables:
#' If every marker is discrete, the default is a vote. Each colony has half of each condition's
#' cells, at most 4,000 in all (or 100 for each condition), and `strength` is the share of colonies
#' that hold a link. An arc pays the log of the number of markers, and must explain more than an
#' eighth of its pair's plain dependence if the levels are ordered. A colony votes for a direction
#' only if every graph that fits equally well, given the targets and the prior, has it; otherwise
#' half goes to each. Links with strength above 0.66 are added from the strongest down, and a
#' resolved arc that would close a cycle is left out and reported. Discrete markers are not
#' screened, so thousands of them take long.
#'
#' @section Scores:
#' A network's score is the sum of its markers' terms. For a marker with \eqn{r} levels,
#' \eqn{N_{jk}} cells at level \eqn{k} under state \eqn{j} of its parents, and \eqn{N_j} their sum,
#' the term is
#' \deqn{\sum_j \left[\log\Gamma(ra) - \log\Gamma(N_j + ra) +
#'   \sum_k \left(\log\Gamma(N_{jk} + a) - \log\Gamma(a)\right)\right].}{
#'   sum_j [lgamma(r a) - lgamma(N_j + r a) + sum_k (lgamma(N_jk + a) - lgamma(a))].}
#' **K2** has \eqn{a = 1}. **BDeu** has \eqn{a = iss / (rq)}, for \eqn{q} parent states. The
#' **Gaussian** term is the log likelihood of a linear regression, less `penalty` times
#' \eqn{\log(n) / 2} for each parent.
#'
#' `score = "auto"` takes BDeu if a marker is an unordered category, and otherwise K2. Under
#' `"pooled"` it takes the Gaussian score if the values, as given, are linear and without noise.
#'
#' **Targets.** A target's own term leaves out the cells in which it was targeted. As a parent in a
#' table it counts there as lowest if inhibited and as highest if activated, because a kinase
#' inhibitor blocks activity and may even raise the measured level. The Gaussian score takes the
#' measured level for the activity. An unordered factor has no lowest level, so it keeps its own. A
#' marker that is targeted in every condition has no cells from which to learn its parents.
#'
#' **Missing values.** In a table, a marker's own term leaves out the cells that lack it, and as a
#' parent "missing" is one more level, so all parent sets are judged on the same cells. The Gaussian
#' score and the default's model draw missing values from their regression on the rest of the cell,
#' and raise the price of an arc between markers that are seldom measured together.
#'
#' **Strata and covariates.** The Gaussian score centres each stratum and regresses covariates out.
#' Under `"pooled"` and `"published"`, a table has them as parents, a covariate in four bins.
#' Each such parent divides the cells further, so tables bear only a few covariates.
#'
#' @section The best single graph, `"pooled"`:
#' All colonies search all cells, cut once into levels, and the best-scoring graph is returned. No
#' shift between conditions is set aside. Bees move nodes within an order: a node is taken out and
#' put back at its best place, and the parent sets that this touches are regrown. An employed bee
#' perturbs its graph in one place and climbs back. An onlooker tries, patch by patch, where another
#' colony's best graph differs from its own. Above 128 markers, bees weigh each marker's likeliest
#' parents, which are screened again as the graphs improve. From 80,000 cells on, a table search
#' roams a sample of 20,000 and finishes on them all. The Gaussian search also starts from orders
#' that need few arcs, which only ever decide where it looks first.
#'
#' Up to 12 markers, every parent set is then tried, so the graph is the best of all. Table scores
#' do so up to 2,000 cells at 12 markers, and twice as many for each marker fewer.
#'
#' On few cells the best table score can belong to a graph with many false parents. So with
#' `score = "auto"`, a marker gets no more parents than leave five cells for each entry of its
#' table, and at least two: with three levels, a third parent takes 405 cells and a fourth 1,215.
#' Where a prior requires more parents of one marker, any marker may have that many.
#' The notes say when this limit acted. Naming a `score` or a finite `max_parents` lifts it.
#'
#' @section The published method, `"published"`:
#' After Ferraro, Ricci, Moretti and Greco. Each condition has a colony. It drops cells with a value
#' more than three standard deviations from the marker's mean, and cuts each marker into three
#' levels.
#'
#' A bee builds a graph by adding arcs until none raises K2. With gain \eqn{\eta}{eta} and pheromone
#' \eqn{\tau}{tau}, it takes the arc with the largest \eqn{\tau\eta^\beta}{tau * eta^beta} with
#' probability `q0`, and otherwise draws one in proportion to
#' \eqn{\tau^\alpha\eta^\beta}{tau^alpha * eta^beta}. In each iteration, employed bees try to add,
#' delete and reverse an arc and to exchange two parents. Onlookers choose a graph by roulette, and
#' also try an addition drawn by gain and a deletion drawn by low loss. Scouts replace graphs that
#' have stood still for `limit` iterations. Pheromone starts at 1 / (markers * |empty graph's
#' score|), evaporates at rate `rho`, and the best graph's arcs gain `rho` / |its score|; then all
#' colonies take the mean. An arc is kept if more than 40% of the colonies' best graphs hold it, so
#' the result can have cycles.
#'
#' The paper's DABC, without parallel colonies, is this method with one condition:
#' `pdabc(cells, method = "published")`, on a table without its column of conditions.
#'
#' @section Limits:
#' 10,000 markers, 100 million cells, 2,000 conditions, 2,000 strata and 64 levels; at least two
#' markers and ten cells. Score caches take at most about 200 MB. The default holds a few tables
#' over all pairs of markers, which take several GB at 10,000. The other methods refuse a panel
#' whose tables would pass 4 GB.
#'
#' The counting kernel (AVX-512, AVX2, popcount or portable) is chosen at run time and never changes
#' a result. The environment variable `PDABC_KERNEL` caps it at `"avx2"`, `"popcount"` or
#' `"portable"`. `options(pdabc.threads = )` sets the default number of threads.
#' @references
#' Bollen KA (1989). *Structural Equations with Latent Variables*. Wiley.
#'
#' Hyttinen A, Eberhardt F, Hoyer PO (2012). Learning linear cyclic causal models with latent
#' variables. *Journal of Machine Learning Research* 13, 3387-3439.
#'
#' Wedderburn RWM (1974). Quasi-likelihood functions, generalized linear models, and the
#' Gauss-Newton method. *Biometrika* 61, 439-447.
#' @name pdabc_methods
NULL
