// The preferences of the tests' Firefox. It looks up no name and uses no proxy, so it can reach no host.
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);

// Nor does it try. Its remote agent turns off more services, but only once it has started.
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.region.network.url", "");
user_pref("browser.startup.page", 0);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("services.settings.server", "data:,#remote-settings-dummy/v1");

// A key scrolls at once, Tab stops at links on macOS too, and no process is started before it is needed.
user_pref("general.smoothScroll", false);
user_pref("accessibility.tabfocus", 7);
user_pref("dom.ipc.processPrelaunch.enabled", false);
