package poolscope.agent.push;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import poolscope.agent.util.Text;

/** The agent's options, each of which falls back on {@code POOLSCOPE_} and its name in capitals. */
public final class Settings {
  private static final List<String> NAMES =
      Arrays.asList(
          "url",
          "app",
          "process",
          "token",
          "version",
          "labels",
          "address",
          "interval",
          "skip_frames");
  private static final String DEFAULT_URL = "http://127.0.0.1:7665";
  private static final String PUSH_PATH = "/api/v1/push";
  private static final Pattern DURATION = Pattern.compile("(?i)(\\d*\\.?\\d+) ?(ms|s|m)?");
  private static final int MAX_LABELS = 8;
  private static final long MIN_INTERVAL_MILLIS = 100;
  private static final long MAX_INTERVAL_MILLIS = 3_600_000;

  // Those that are not set are null.
  final String app;
  final String process;
  final String token;
  final String version;
  final String address;
  final Map<String, String> labels;
  final List<URI> pushUrls;
  final long intervalMillis;
  private final List<String> skipFrames;

  private Settings(Map<String, String> values) throws Invalid {
    app = name(values, "app");
    process = name(values, "process");
    version = name(values, "version");
    address = name(values, "address");
    token = values.get("token");
    if (token != null && !token.matches("[ -~]+")) {
      throw new Invalid("token has a character that cannot be sent in an HTTP header");
    }
    labels = labels(values.get("labels"));
    pushUrls = pushUrls(values.getOrDefault("url", DEFAULT_URL));
    intervalMillis = intervalMillis(values.getOrDefault("interval", "5s"));
    skipFrames = items(values.get("skip_frames"));
  }

  /** Reads {@code name=value,name=value}, which may be null, over the environment. */
  public static Settings parse(String options, Map<String, String> environment) throws Invalid {
    Map<String, String> values = new HashMap<>();
    for (String name : NAMES) {
      values.put(name, environment.get("POOLSCOPE_" + name.toUpperCase(Locale.ROOT)));
    }
    values.values().removeIf(value -> value == null || value.trim().isEmpty());
    values.replaceAll((name, value) -> value.trim());
    values.putAll(options(options));
    return new Settings(values);
  }

  /** The starts of class names that are not to be taken for the app's own code. */
  public List<String> skipFrames() {
    return skipFrames;
  }

  /** Commas part the options and also the items of a list, so an item continues the last option. */
  private static Map<String, String> options(String text) throws Invalid {
    Map<String, String> options = new HashMap<>();
    String last = "";
    for (String item : items(text)) {
      String[] pair = item.split("\\s*=\\s*", 2);
      String name = pair[0].toLowerCase(Locale.ROOT);
      boolean isPair = pair.length == 2;
      if (isPair && NAMES.contains(name)) {
        last = name;
        options.put(name, pair[1]);
      } else if (isPair ? last.equals("labels") : last.matches("url|skip_frames")) {
        options.put(last, options.get(last) + "," + item);
      } else {
        // Anything but a plain name could be part of a secret.
        boolean quotable = isPair && !last.equals("token") && name.matches("[\\w.-]+");
        String shown = quotable ? "unknown option '" + name + "'" : "an option is not name=value";
        throw new Invalid(shown + "; the options are " + String.join(", ", NAMES));
      }
    }
    options.values().removeIf(String::isEmpty);
    return options;
  }

  private static List<String> items(String list) {
    List<String> items = new ArrayList<>();
    for (String item : list == null ? new String[0] : list.split(",")) {
      if (!item.trim().isEmpty()) {
        items.add(item.trim());
      }
    }
    return items;
  }

  private static String name(Map<String, String> values, String option) throws Invalid {
    String value = values.get(option);
    if (value != null && !value.equals(Text.clip(value, Text.MAX_NAME_BYTES))) {
      throw new Invalid(option + " is longer than " + Text.MAX_NAME_BYTES + " bytes");
    }
    return value;
  }

  private static Map<String, String> labels(String text) throws Invalid {
    Map<String, String> labels = new LinkedHashMap<>();
    for (String item : items(text)) {
      String[] pair = item.split("\\s*=\\s*", 2);
      if (pair.length < 2 || pair[0].isEmpty()) {
        throw new Invalid("labels must be name=value,name=value; '" + item + "' is not");
      }
      labels.put(pair[0], pair[1]);
    }
    if (labels.size() > MAX_LABELS) {
      throw new Invalid("labels has " + labels.size() + " entries; the limit is " + MAX_LABELS);
    }
    return labels.isEmpty() ? null : labels;
  }

  private static List<URI> pushUrls(String text) throws Invalid {
    Set<URI> urls = new LinkedHashSet<>();
    for (String item : items(text)) {
      urls.add(pushUrl(item.contains("://") ? item : "http://" + item));
    }
    if (urls.isEmpty()) {
      throw new Invalid("url has no address");
    }
    return new ArrayList<>(urls);
  }

  /** Errors do not quote the address, which may have a password in it. */
  private static URI pushUrl(String base) throws Invalid {
    if (base.matches(".*[@?#].*")) {
      throw new Invalid("url must have no user, password or query; set POOLSCOPE_TOKEN instead");
    }
    try {
      URI url = new URI(base.replaceFirst("/*(" + PUSH_PATH + "/*)?$", "") + PUSH_PATH);
      // Not getHost(), which refuses the underscores of Docker Compose's names.
      if (String.valueOf(url.getScheme()).matches("(?i)https?")
          && url.getRawAuthority() != null
          && url.getRawAuthority().matches("([\\w.-]+|\\[.+])(:\\d{1,5})?")) {
        return url;
      }
    } catch (URISyntaxException e) {
      throw new Invalid("url is malformed: " + e.getReason());
    }
    throw new Invalid("url must look like " + DEFAULT_URL);
  }

  private static long intervalMillis(String text) throws Invalid {
    Matcher parts = DURATION.matcher(text);
    if (parts.matches()) {
      String unit = parts.group(2);
      double scale = "ms".equalsIgnoreCase(unit) ? 1 : "m".equalsIgnoreCase(unit) ? 60_000 : 1000;
      long millis = Math.round(Double.parseDouble(parts.group(1)) * scale);
      if (millis >= MIN_INTERVAL_MILLIS && millis <= MAX_INTERVAL_MILLIS) {
        return millis;
      }
    }
    throw new Invalid("interval must be a time from 100ms to 60m, such as 5s, not '" + text + "'");
  }

  /** A setting that cannot be used. The message never holds a secret. */
  public static final class Invalid extends Exception {
    private static final long serialVersionUID = 1;

    Invalid(String message) {
      super(message);
    }
  }
}
