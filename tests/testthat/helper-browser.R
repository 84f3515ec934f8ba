# A headless Chromium that can reach no host, closed when `frame` ends.
local_browser <- function(frame = parent.frame()) {
  testthat::skip_on_cran()
  testthat::skip_if_not_installed("chromote")
  path <- suppressMessages(chromote::find_chrome())
  testthat::skip_if(length(path) == 0 || !nzchar(path), "Chromium is not installed")
  withr::local_options(chromote.timeout = 60, .local_envir = frame)
  flags <- c(
    "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking", "--disable-sync",
    "--disable-component-update", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND",
    # Chromium does not start as root with its sandbox.
    if (Sys.info()[["effective_user"]] == "root") "--no-sandbox"
  )
  # Chromium does not start under a sanitizer that was preloaded for R.
  withr::local_envvar(LD_PRELOAD = NA)
  browser <- chromote::Chromote$new(chromote::Chrome$new(path, flags))
  browser$default_timeout <- 60
  withr::defer(browser$close(), frame)
  browser
}

# Opens the report of `x`, and returns functions that use it as a reader would. `list_problems()`
# gives script errors, and requests for anything but the file itself.
open_report <- function(browser, x, width = 1250, height = 900, frame = parent.frame()) {
  # Starting the browser may skip the test.
  force(browser)
  path <- write_network(x, withr::local_tempfile(fileext = ".html", .local_envir = frame))
  session <- chromote::ChromoteSession$new(browser, width = width, height = height)
  withr::defer(session$close(), frame)
  log <- new.env()
  add_problem <- function(problem) log$problems <- c(log$problems, problem)
  session$Runtime$exceptionThrown(callback_ = function(event) {
    add_problem(event$exceptionDetails$exception$description)
  })
  session$Log$entryAdded(callback_ = function(event) {
    if (event$entry$level == "error") add_problem(event$entry$text)
  })
  session$Network$requestWillBeSent(callback_ = function(event) {
    is_allowed <- grepl("^data:", event$request$url) || event$type == "Document"
    if (!is_allowed) add_problem(event$request$url)
  })
  open_file <- function(path) {
    loaded <- session$Page$loadEventFired(wait_ = FALSE)
    session$Page$navigate(paste0("file://", normalizePath(path, "/")), wait_ = FALSE)
    session$wait_for(loaded)
  }
  open_file(path)
  readers <- make_page_readers(session)
  c(
    list(session = session, open_file = open_file, list_problems = function() log$problems),
    readers, make_page_inputs(session, readers)
  )
}

make_page_readers <- function(session) {
  evaluate <- function(...) {
    result <- session$Runtime$evaluate(paste0(...), awaitPromise = TRUE, returnByValue = TRUE)
    if (!is.null(result$exceptionDetails)) stop(result$exceptionDetails$exception$description)
    unlist(result$result$value)
  }
  # The value of the JavaScript `code` for each `element` that `selector` matches.
  map_elements <- function(selector, code) {
    selector <- jsonlite::toJSON(selector, auto_unbox = TRUE)
    evaluate("[...document.querySelectorAll(", selector, ")].map((element) => ", code, ")")
  }
  list(
    evaluate = evaluate, map_elements = map_elements,
    get_text = function(selector) {
      map_elements(selector, "element.innerText ?? element.textContent")
    },
    count_elements = function(selector) length(map_elements(selector, "1")),
    # A row for each element, in pixels from the window's top left corner.
    get_bounds = function(selector) {
      sides <- c("left", "top", "right", "bottom")
      code <- sprintf("(({ %1$s }) => [%1$s])(element.getBoundingClientRect())", toString(sides))
      matrix(map_elements(selector, code), ncol = 4, byrow = TRUE, dimnames = list(NULL, sides))
    },
    wait_until = function(condition, timeout = 30) {
      deadline <- Sys.time() + timeout
      while (!isTRUE(tryCatch(evaluate(condition), error = function(error) FALSE))) {
        if (Sys.time() > deadline) stop("`", condition, "` is false after ", timeout, " s.")
        Sys.sleep(0.05)
      }
    }
  )
}

make_page_inputs <- function(session, readers) {
  dispatch_mouse <- function(type, point, ...) {
    session$Input$dispatchMouseEvent(type, point[[1]], point[[2]], ...)
  }
  drag_mouse <- function(from, to = from) {
    dispatch_mouse("mousePressed", from, button = "left", clickCount = 1)
    if (any(to != from)) dispatch_mouse("mouseMoved", to, button = "left", buttons = 1)
    dispatch_mouse("mouseReleased", to, button = "left", clickCount = 1)
  }
  # Scrolls the first match into view, and returns its point at `fraction` of its width.
  locate_element <- function(selector, fraction = 0.5) {
    readers$evaluate(
      "document.querySelector(", jsonlite::toJSON(selector, auto_unbox = TRUE),
      ").scrollIntoView({ block: 'center' })"
    )
    bounds <- readers$get_bounds(selector)[1, ]
    unname(bounds[1:2] + c(fraction, 0.5) * (bounds[3:4] - bounds[1:2]))
  }
  # The middle of the link at `index`, counted from 1.
  locate_link <- function(index) {
    locate_element("#figure")
    readers$map_elements(sprintf("#figure [data-link='%d'] .hit-area", index - 1), paste(
      "(({ x, y }) => [x, y])(element.getPointAtLength(element.getTotalLength() / 2)",
      ".matrixTransform(element.getScreenCTM()))"
    ))
  }
  list(
    dispatch_mouse = dispatch_mouse, drag_mouse = drag_mouse, locate_element = locate_element,
    locate_link = locate_link, click_link = function(index) drag_mouse(locate_link(index)),
    click_element = function(selector, fraction = 0.5) {
      drag_mouse(locate_element(selector, fraction))
    },
    select_option = function(selector, index) {
      readers$map_elements(selector, sprintf(
        "(element.selectedIndex = %d, element.dispatchEvent(new Event('change')))", index - 1
      ))
    },
    enter_search = function(text) {
      readers$map_elements("#search", "(element.focus(), element.select())")
      session$Input$insertText(text)
    },
    press_key = function(key) {
      codes <- c(Tab = 9, Enter = 13, Escape = 27, ArrowRight = 39, ArrowDown = 40, `+` = 187)
      for (type in c("keyDown", "keyUp")) {
        session$Input$dispatchKeyEvent(
          type,
          key = key, windowsVirtualKeyCode = codes[[key]], text = if (key == "Enter") "\r" else ""
        )
      }
    },
    resize_window = function(width, height) {
      session$Emulation$setDeviceMetricsOverride(width, height, 1, FALSE)
    }
  )
}
